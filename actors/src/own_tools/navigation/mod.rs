//! Getting the character somewhere: with vnavmesh and Lifestream, or by asking the player.

mod destination;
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

use self::destination::Destination;
pub(super) use self::destination::{find_flag, find_zone, is_in_zone, map_position};
use self::route::{Leg, Surroundings};
pub(crate) use self::trip::CurrentTrip;
use self::trip::Trip;
use super::game_access::{if_supported, query, read_game};
use super::game_data::rounded;
use super::{OwnCall, OwnTool, Ports, ToolDefinition, ToolSpec, basic_info, define};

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

const INFO: OwnToolInfo = basic_info(Module::Navigation, UsableIn::AnyJob);

pub(super) fn tools() -> Vec<ToolDefinition> {
    vec![define::<NavigateTo>(), define::<StopNavigation>(), define::<SetMapFlag>()]
}

#[derive(Deserialize, JsonSchema)]
struct NavigateTo {
    /// summoning_bell, inn, flag, or a nearby object's name. Leave out to use zone, x and y.
    destination: Option<String>,
    /// The name, if destination is npc or object.
    name: Option<String>,
    /// Name or id. Default: the current zone.
    zone: Option<String>,
    /// Map coordinate.
    x: Option<f64>,
    y: Option<f64>,
}

impl OwnTool for NavigateTo {
    const SPEC: ToolSpec = ToolSpec {
        name: "navigate_to",
        description: "Takes the character to a place and returns on arrival. Another zone costs gil \
                      for the teleport. Without the vnavmesh and Lifestream plugins, the player is \
                      shown the way and the call waits for them. Fails if the way is blocked or an \
                      object is out of sight (get_position lists those in sight). stop_navigation \
                      ends it.",
        kind: ToolKind::Acts,
        capabilities: enum_set!(Capability::MoveCharacter),
        info: OwnToolInfo { sometimes: enum_set!(Capability::SpendGil), helpers: HELPERS, ..INFO },
    };

    fn check(&self) -> Result<(), Refusal> {
        self.target().map(drop)
    }

    /// Gil, if the first leg is a paid teleport. After an error here, the trip may not pay.
    async fn also_needs(&self, ports: &Ports) -> Result<Capabilities, Refusal> {
        let first_leg = async {
            let destination = Destination::of(self, &ports.game).await?;
            destination.next_leg(&Surroundings::read(&ports.game, &destination).await?)
        };
        match first_leg.await {
            Ok(Some(Leg::Teleport { aetheryte, .. })) if aetheryte.cost > 0 => {
                Ok(Capability::SpendGil.into())
            }
            _ => Ok(Capabilities::empty()),
        }
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let (stop, _guard) = call.trip.begin()?;
        let mut trip = Trip::new(&call, &call.cancel.unless(read_game(link)).await??);
        let travel = async { trip.travel(&Destination::of(&self, link).await?).await };
        let arrived = call.cancel.unless(stop.unless(travel)).await.flatten().flatten();
        trip.stop_helper().await;
        let game = arrived?;
        let (x, y) = game.position.map(|at| (rounded(at.x), rounded(at.y))).unzip();
        let gil_paid = trip.gil_paid();
        Ok(json!({ "arrived": true, "zone": game.zone, "x": x, "y": y, "gilPaid": gil_paid }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct StopNavigation {}

impl OwnTool for StopNavigation {
    const SPEC: ToolSpec = ToolSpec {
        name: "stop_navigation",
        description: "Stops the character, and fails the navigate_to that is under way. To hold a \
                      whole job, use pause_job.",
        kind: ToolKind::Manages,
        capabilities: enum_set!(Capability::MoveCharacter),
        info: INFO,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let mut stopped = call.cancel.unless(call.trip.stop()).await?;
        // Another plugin may have set the helpers going.
        stopped |= query(link, &GetTravel {}).await?.is_some_and(|travel| travel.under_way);
        if_supported(link.request(&StopTravel {}).await)?;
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
    const SPEC: ToolSpec = ToolSpec {
        name: "set_map_flag",
        description: "Puts the flag on the player's map, without moving. Follow with navigate_to \
                      (destination flag), or with wait_until_arrived if the player goes by hand.",
        kind: ToolKind::Acts,
        capabilities: enum_set!(Capability::GameUi),
        info: INFO,
    };

    fn check(&self) -> Result<(), Refusal> {
        map_position(self.x, self.y).map(drop)
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let position = map_position(self.x, self.y)?;
        let zone = call.cancel.unless(find_zone(link, self.zone.as_deref())).await??.place;
        link.request(&SetFlag { zone_id: zone.id, position }).await?;
        Ok(json!({ "zone": zone, "x": self.x, "y": self.y }))
    }
}
