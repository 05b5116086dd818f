//! Getting the character somewhere: with vnavmesh and Lifestream, or by asking the player.

mod goal;
mod route;
mod trip;

use enumset::enum_set;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::tool::{HelperPlugin, Module, OwnToolInfo, ToolKind, UsableIn};
use xivmcp_messages::wire::abilities::{GetTravel, SetFlag, StopTravel};

use self::goal::Goal;
pub(super) use self::goal::{find_flag, find_zone, is_in, on_the_map};
use self::route::{Leg, Scene};
pub(crate) use self::trip::CurrentTrip;
use self::trip::Trip;
use super::Ports;
use super::errand::{ask, if_able, in_game};
use super::game_data::rounded;
use super::{Entry, OwnCall, OwnTool, Spec, entry};

const HELPERS: &[HelperPlugin] = &[
    HelperPlugin {
        plugin: "vnavmesh",
        name: "vnavmesh",
        repo: "https://puni.sh/api/repository/veyn",
        needed: false,
        reason: "Walks for you. Without it, the spot is flagged on your map.",
    },
    HelperPlugin {
        plugin: "Lifestream",
        name: "Lifestream",
        repo: "https://raw.githubusercontent.com/NightmareXIV/MyDalamudPlugins/main/pluginmaster.json",
        needed: false,
        reason: "Teleports for you. Without it, you are told which aetheryte to take.",
    },
];

const TRAITS: OwnToolInfo = OwnToolInfo {
    module: Module::Navigation,
    usable_in: UsableIn::AnyJob,
    sometimes: enum_set!(),
    helpers: &[],
};

pub(super) fn tools() -> Vec<Entry> {
    vec![entry::<NavigateTo>(), entry::<StopNavigation>(), entry::<SetMapFlag>()]
}

#[derive(Deserialize, JsonSchema)]
struct NavigateTo {
    /// summoning_bell, inn, flag, or a nearby object's name. Leave out to use zone, x and y.
    destination: Option<String>,
    /// Name or id. Default: the current zone.
    zone: Option<String>,
    /// Map coordinate.
    x: Option<f64>,
    y: Option<f64>,
}

impl OwnTool for NavigateTo {
    const SPEC: Spec = Spec {
        name: "navigate_to",
        description: "Takes the character to a place and returns on arrival. Another zone costs gil \
                      for the teleport. Without the vnavmesh and Lifestream plugins, the player is \
                      shown the way and the call waits for them. Fails if the way is blocked or an \
                      object is out of sight (get_position lists those in sight). stop_navigation \
                      ends it.",
        kind: ToolKind::Acts,
        capabilities: enum_set!(Capability::MoveCharacter),
        traits: OwnToolInfo {
            sometimes: enum_set!(Capability::SpendGil),
            helpers: HELPERS,
            ..TRAITS
        },
    };

    fn check(&self) -> Result<(), Refusal> {
        self.spot().map(drop)
    }

    /// If this cannot be worked out, the trip will fail for the same cause, or refuse to pay.
    async fn also_needs(&self, ports: &Ports) -> Capabilities {
        let first_leg = async {
            let goal = Goal::of(self, &ports.game).await?;
            goal.next_leg(&Scene::look(&ports.game, &goal).await?)
        };
        match first_leg.await {
            Ok(Some(Leg::Teleport { aetheryte, .. })) if aetheryte.cost > 0 => {
                Capability::SpendGil.into()
            }
            _ => Capabilities::empty(),
        }
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let (stop, _current) = call.trip.begin()?;
        let mut trip = Trip::new(&call, &call.cancel.unless(in_game(link)).await??);
        let travel = async { trip.travel(&Goal::of(&self, link).await?).await };
        let arrived = call.cancel.unless(stop.unless(travel)).await.flatten().flatten();
        trip.wind_down().await;
        let game = arrived?;
        let (x, y) = game.position.map(|at| (rounded(at.x), rounded(at.y))).unzip();
        Ok(
            json!({ "arrived": true, "zone": game.zone, "x": x, "y": y, "gilPaid": trip.gil_paid() }),
        )
    }
}

#[derive(Deserialize, JsonSchema)]
struct StopNavigation {}

impl OwnTool for StopNavigation {
    const SPEC: Spec = Spec {
        name: "stop_navigation",
        description: "Stops the character, and fails the navigate_to that is under way. To hold a \
                      whole job, use pause_job.",
        kind: ToolKind::Manages,
        capabilities: enum_set!(Capability::MoveCharacter),
        traits: TRAITS,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let mut stopped = call.cancel.unless(call.trip.stop()).await?;
        // Another plugin may have set the helpers going.
        stopped |= ask(link, &GetTravel {}).await?.is_some_and(|travel| travel.under_way);
        if_able(link.request(&StopTravel {}).await)?;
        Ok(json!({ "stopped": stopped }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct SetMapFlag {
    /// Name or id. Default: the current zone.
    zone: Option<String>,
    /// Map coordinate.
    x: f64,
    y: f64,
}

impl OwnTool for SetMapFlag {
    const SPEC: Spec = Spec {
        name: "set_map_flag",
        description: "Puts the flag on the player's map, without moving. Follow with navigate_to \
                      (destination flag), or with wait_until_arrived if the player goes by hand.",
        kind: ToolKind::Acts,
        capabilities: enum_set!(Capability::GameUi),
        traits: TRAITS,
    };

    fn check(&self) -> Result<(), Refusal> {
        on_the_map(self.x, self.y).map(drop)
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let (link, position) = (&call.ports.game, on_the_map(self.x, self.y)?);
        let zone = call.cancel.unless(find_zone(link, self.zone.as_deref())).await??.place;
        link.request(&SetFlag { zone_id: zone.id, position }).await?;
        Ok(json!({ "zone": zone, "x": self.x, "y": self.y }))
    }
}
