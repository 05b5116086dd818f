//! Following a route: each leg is given to a helper plugin, or else to the player.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use xivmcp_messages::call::Cancellation;
use xivmcp_messages::capability::Capability;
use xivmcp_messages::game::{Game, Place, Position};
use xivmcp_messages::text::grouped;
use xivmcp_messages::wire::abilities::{
    Aetheryte, GetFlag, GetTravel, GoToInn, SetFlag, StopTravel, Teleport, Walk, distance,
};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::goal::{Goal, UNKNOWN_ZONE};
use super::route::{Leg, Scene};
use crate::own_tools::OwnCall;
use crate::own_tools::errand::{Errand, POLL, ask, if_able, known};

/// Helpers pause between the parts of a leg. Standing still for longer means that they gave up.
const GAVE_UP_AFTER: Duration = Duration::from_secs(5);
const LONGEST_LEG: Duration = Duration::from_secs(15 * 60);
/// No route needs more, unless somebody keeps taking the character away.
const MOST_LEGS: usize = 8;
/// A teleport's cast cannot be interrupted, and a loading screen follows it.
const WINDING_DOWN: Duration = Duration::from_secs(20);
const SPOT_RANGE_YALMS: f64 = 3.0;
/// Flags closer together than this, in map units, are the same.
const SAME_FLAG: f64 = 0.05;

/// The one trip that is under way, so that `stop_navigation` can reach it.
#[derive(Clone, Default)]
pub struct CurrentTrip(watch::Sender<Option<Cancellation>>);

/// The trip is the current one until this is dropped.
pub struct Underway<'a>(&'a CurrentTrip);

impl CurrentTrip {
    pub(super) fn begin(&self) -> Result<(Cancellation, Underway<'_>), Refusal> {
        if self.0.borrow().is_some() {
            refuse!("Another navigate_to is under way. Wait for it, or call stop_navigation.");
        }
        let stop = Cancellation::default();
        self.0.send_replace(Some(stop.clone()));
        Ok((stop, Underway(self)))
    }

    /// Ends the trip and waits until it has wound down. Says whether there was one.
    pub(super) async fn stop(&self) -> bool {
        let mut current = self.0.subscribe();
        let Some(stop) = current.borrow_and_update().clone() else { return false };
        stop.cancel(refusal!("stop_navigation ended the trip. Call navigate_to to go on."));
        current.changed().await.is_ok()
    }
}

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.0.0.send_replace(None);
    }
}

pub(super) struct Trip<'a> {
    errand: Errand<'a>,
    may_pay: bool,
    /// What the helper's teleport cost. There is at most one, which is what the player agreed to.
    fare: Option<u64>,
    /// The leg that a helper has been given.
    with_helper: Option<Leg>,
    /// The leg that the player has been asked to do.
    with_player: Option<Leg>,
    legs: usize,
}

impl<'a> Trip<'a> {
    pub fn new(call: &'a OwnCall, game: &Game) -> Self {
        let may_pay = call.granted.contains(Capability::SpendGil);
        let errand = Errand::new(call, game);
        Self { errand, may_pay, fare: None, with_helper: None, with_player: None, legs: 0 }
    }

    pub fn gil_paid(&self) -> u64 {
        self.fare.unwrap_or(0)
    }

    /// Returns the game as it is on arrival. Whatever comes of it, call [`Self::wind_down`].
    pub async fn travel(&mut self, goal: &Goal) -> Result<Game, Refusal> {
        let mut last_moved = Instant::now();
        loop {
            let (scene, moved) = self.look_once_still(goal).await?;
            if moved {
                last_moved = Instant::now();
            }
            let Some(leg) = goal.next_leg(&scene)? else {
                self.with_helper = None;
                return Ok(scene.game);
            };
            if !self.with_helper.as_ref().is_some_and(|earlier| leg.continues(earlier)) {
                self.with_helper = None;
                self.begin(leg, goal, &scene).await?;
                last_moved = Instant::now();
            } else if !leg.has_helper(scene.travel) {
                // It was unloaded on the way, so the rest falls to the player.
                self.with_helper = None;
            } else if last_moved.elapsed() > GAVE_UP_AFTER {
                refuse!(
                    "The character stopped short of this: {} The way may be blocked, or the player stepped in. Try again, or ask the player to go there.",
                    leg.words()
                );
            }
            sleep(POLL).await;
        }
    }

    /// Stops the helper that is still at work, and waits until the character stands.
    pub async fn wind_down(&self) {
        let link = self.errand.link();
        if self.with_helper.is_none() || link.request(&StopTravel {}).await.is_err() {
            return;
        }
        let stands = async {
            while link.request(&GetTravel {}).await.is_ok_and(|it| it.under_way || it.loading) {
                sleep(POLL).await;
            }
        };
        if timeout(WINDING_DOWN, stands).await.is_err() {
            tracing::warn!("the character still moves after its trip was stopped");
        }
    }

    /// Waits out loading screens and the helper's work, and says whether there was any.
    async fn look_once_still(&self, goal: &Goal) -> Result<(Scene, bool), Refusal> {
        let (started, mut moved) = (Instant::now(), false);
        while started.elapsed() < LONGEST_LEG {
            let scene = Scene::look(self.errand.link(), goal).await?;
            self.errand.require_same_character(&scene.game)?;
            let helper_works = scene.travel.under_way && self.with_helper.is_some();
            if !helper_works && !scene.travel.loading {
                return Ok((scene, moved));
            }
            moved = true;
            sleep(POLL).await;
        }
        refuse!(
            "The character has not got there in 15 minutes. Ask the player whether it is stuck."
        )
    }

    async fn begin(&mut self, leg: Leg, goal: &Goal, scene: &Scene) -> Result<(), Refusal> {
        let second_teleport = matches!(leg, Leg::Teleport { .. }) && self.fare.is_some();
        if leg.has_helper(scene.travel) && !second_teleport {
            return self.give_to_helper(leg, scene).await;
        }
        if self.with_player.as_ref().is_some_and(|earlier| leg.continues(earlier)) {
            return Ok(());
        }
        match (goal, &leg, &scene.game.zone) {
            (Goal::Spot { zone, position: Some(at) }, ..) => self.flag(&zone.place, *at).await?,
            (_, Leg::WalkToObject { at, .. }, Some(here)) => self.flag(here, *at).await?,
            _ => {}
        }
        self.errand.ask_player(&leg.words());
        self.with_player = Some(leg);
        Ok(())
    }

    async fn give_to_helper(&mut self, leg: Leg, scene: &Scene) -> Result<(), Refusal> {
        self.legs += 1;
        if self.legs > MOST_LEGS {
            refuse!(
                "Something keeps taking the character off its way. Ask the player to go there."
            );
        }
        if let Leg::Teleport { aetheryte, .. } = &leg {
            self.check_fare(aetheryte, &scene.game)?;
        }
        self.errand.progress(&leg.words());
        // Noted first, since a cancel may come while the request is on its way.
        (self.with_helper, self.with_player) = (Some(leg.clone()), None);
        let link = self.errand.link();
        match leg {
            Leg::Teleport { aetheryte: Aetheryte { id, sub_index, cost, .. }, .. } => {
                link.request(&Teleport { aetheryte_id: id, sub_index }).await?;
                self.fare = Some(cost);
            }
            Leg::WalkToObject { id, range, .. } => {
                link.request(&Walk { object_id: Some(id), range }).await?;
            }
            Leg::WalkToSpot { at } => {
                self.flag(known("the zone", scene.game.zone.as_ref())?, at).await?;
                link.request(&Walk { object_id: None, range: SPOT_RANGE_YALMS }).await?;
            }
            Leg::EnterInn => {
                link.request(&GoToInn {}).await?;
            }
            Leg::ByHand { .. } => {}
        }
        Ok(())
    }

    fn check_fare(
        &self,
        Aetheryte { name, cost, .. }: &Aetheryte,
        game: &Game,
    ) -> Result<(), Refusal> {
        let fare = grouped(*cost);
        if *cost > 0 && !self.may_pay {
            refuse!(
                "The trip now needs a teleport to {name} for {fare} gil, which this call may not spend. Call navigate_to again."
            );
        }
        if let Some(gil) = game.gil.filter(|gil| gil < cost) {
            let gil = grouped(gil);
            refuse!(
                "The teleport to {name} costs {fare} gil, and the character has {gil}. Ask the player to go there."
            );
        }
        Ok(())
    }

    /// Setting the flag opens the map, so one that is there already is left alone.
    async fn flag(&self, zone: &Place, position: Position) -> Result<(), Refusal> {
        let link = self.errand.link();
        let flag = ask(link, &GetFlag {}).await?.and_then(|reply| reply.flag);
        let is_there = flag
            .is_some_and(|it| it.zone.id == zone.id && distance(it.position, position) < SAME_FLAG);
        if !is_there && zone.id != UNKNOWN_ZONE {
            if_able(link.request(&SetFlag { zone_id: zone.id, position }).await)?;
        }
        Ok(())
    }
}
