//! Following a route: each leg is given to a helper plugin, or else to the player.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use xivmcp_messages::call::Cancellation;
use xivmcp_messages::capability::Capability;
use xivmcp_messages::game::{Game, Place, Position};
use xivmcp_messages::text::{count, grouped};
use xivmcp_messages::wire::abilities::{
    Aetheryte, GetFlag, GetTravel, GoToInn, SetFlag, StopTravel, Teleport, Walk, distance,
};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::destination::{Destination, UNKNOWN_ZONE};
use super::route::{Leg, Surroundings};
use crate::own_tools::OwnCall;
use crate::own_tools::character_call::CharacterCall;
use crate::own_tools::game_access::{POLL_INTERVAL, if_supported, query, require_known};

/// Helpers pause between the parts of a leg. Standing still for longer means that they gave up.
const STALL_TIMEOUT: Duration = Duration::from_secs(5);
const LEG_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// No route needs more, unless somebody keeps taking the character away.
const MAX_LEGS: usize = 8;
/// How long stopping may take: a teleport cannot be interrupted, and a loading screen follows.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
const WALK_RANGE_YALMS: f64 = 3.0;
/// Flags closer together than this, in map units, are the same.
const FLAG_TOLERANCE: f64 = 0.05;

/// The one trip that is under way, so that `stop_navigation` can reach it.
#[derive(Clone, Default)]
pub struct CurrentTrip(watch::Sender<Option<Cancellation>>);

/// The trip is the current one until this is dropped.
pub struct TripGuard<'a>(&'a CurrentTrip);

impl CurrentTrip {
    pub(super) fn begin(&self) -> Result<(Cancellation, TripGuard<'_>), Refusal> {
        if self.0.borrow().is_some() {
            refuse!(
                "Another navigate_to is under way.";
                caller: "Wait for it, or call stop_navigation."
            );
        }
        let stop = Cancellation::default();
        self.0.send_replace(Some(stop.clone()));
        Ok((stop, TripGuard(self)))
    }

    /// Ends the trip and waits until the character stands. Says whether there was one.
    pub(super) async fn stop(&self) -> bool {
        let mut current = self.0.subscribe();
        let Some(stop) = current.borrow_and_update().clone() else { return false };
        stop.cancel(refusal!(
            "stop_navigation ended the trip.";
            caller: "Call navigate_to to go on."
        ));
        current.changed().await.is_ok()
    }
}

impl Drop for TripGuard<'_> {
    fn drop(&mut self) {
        self.0.0.send_replace(None);
    }
}

pub(super) struct Trip<'a> {
    call: CharacterCall<'a>,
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
        let call = CharacterCall::new(call, game);
        Self { call, may_pay, fare: None, with_helper: None, with_player: None, legs: 0 }
    }

    pub fn gil_paid(&self) -> u64 {
        self.fare.unwrap_or(0)
    }

    /// Returns the game as it is on arrival. Whatever comes of it, call [`Self::stop_helper`].
    pub async fn travel(&mut self, destination: &Destination) -> Result<Game, Refusal> {
        let mut last_moved = Instant::now();
        loop {
            let (around, moved) = self.wait_until_still(destination).await?;
            if moved {
                last_moved = Instant::now();
            }
            let Some(leg) = destination.next_leg(&around)? else {
                self.with_helper = None;
                return Ok(around.game);
            };
            if !self.with_helper.as_ref().is_some_and(|earlier| leg.continues(earlier)) {
                self.with_helper = None;
                self.begin(leg, destination, &around).await?;
                last_moved = Instant::now();
            } else if !leg.has_helper(around.travel) {
                // It was unloaded on the way, so the rest falls to the player.
                self.with_helper = None;
            } else if last_moved.elapsed() > STALL_TIMEOUT {
                refuse!(
                    "The character stopped short of this: {} The way may be blocked, or the controls were touched.", leg.instruction();
                    caller: "Try again, or ask the player to go there."
                );
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Stops the helper that is still at work, and waits until the character stands.
    pub async fn stop_helper(&self) {
        let link = self.call.link();
        if self.with_helper.is_none() || link.request(&StopTravel {}).await.is_err() {
            return;
        }
        let stands = async {
            while link.request(&GetTravel {}).await.is_ok_and(|it| it.under_way || it.loading) {
                sleep(POLL_INTERVAL).await;
            }
        };
        if timeout(STOP_TIMEOUT, stands).await.is_err() {
            tracing::warn!("the character still moves after its trip was stopped");
        }
    }

    /// Waits out loading screens and the helper's work, and says whether there was any.
    async fn wait_until_still(
        &self,
        destination: &Destination,
    ) -> Result<(Surroundings, bool), Refusal> {
        let started = Instant::now();
        let mut moved = false;
        while started.elapsed() < LEG_TIMEOUT {
            let around =
                self.call.read(|| Surroundings::read(self.call.link(), destination)).await?;
            let helper_works = around.travel.under_way && self.with_helper.is_some();
            if !helper_works && !around.travel.loading {
                return Ok((around, moved));
            }
            moved = true;
            sleep(POLL_INTERVAL).await;
        }
        let limit = count(LEG_TIMEOUT.as_secs() / 60, "minute");
        refuse!(
            "The character has not got there in {limit}.";
            caller: "Ask the player whether it is stuck."
        )
    }

    async fn begin(
        &mut self,
        leg: Leg,
        destination: &Destination,
        around: &Surroundings,
    ) -> Result<(), Refusal> {
        let second_teleport = matches!(leg, Leg::Teleport { .. }) && self.fare.is_some();
        if leg.has_helper(around.travel) && !second_teleport {
            return self.give_to_helper(leg, around).await;
        }
        if self.with_player.as_ref().is_some_and(|earlier| leg.continues(earlier)) {
            return Ok(());
        }
        match (destination, &leg, &around.game.zone) {
            (Destination::Location { zone, position: Some(at) }, ..) => {
                self.set_flag(&zone.place, *at).await?
            }
            (_, Leg::WalkToObject { at, .. }, Some(here)) => self.set_flag(here, *at).await?,
            _ => {}
        }
        self.call.ask_player(&leg.instruction());
        self.with_player = Some(leg);
        Ok(())
    }

    async fn give_to_helper(&mut self, leg: Leg, around: &Surroundings) -> Result<(), Refusal> {
        self.legs += 1;
        if self.legs > MAX_LEGS {
            refuse!(
                "Something keeps taking the character off its way.";
                caller: "Ask the player to go there."
            );
        }
        if let Leg::Teleport { aetheryte, .. } = &leg {
            self.check_fare(aetheryte, &around.game)?;
        }
        self.call.progress(&leg.instruction());
        // Noted first, since a cancel may come while the request is on its way.
        self.with_helper = Some(leg.clone());
        self.with_player = None;
        let link = self.call.link();
        match leg {
            Leg::Teleport { aetheryte: Aetheryte { id, sub_index, cost, .. }, .. } => {
                link.request(&Teleport { aetheryte_id: id, sub_index }).await?;
                self.fare = Some(cost);
            }
            Leg::WalkToObject { id, range, .. } => {
                link.request(&Walk { object_id: Some(id), range }).await?;
            }
            Leg::WalkToPosition { at } => {
                let zone = require_known("the zone", around.game.zone.as_ref())?;
                self.set_flag(zone, at).await?;
                link.request(&Walk { object_id: None, range: WALK_RANGE_YALMS }).await?;
            }
            Leg::EnterInn => {
                link.request(&GoToInn {}).await?;
            }
            Leg::ByHand { .. } => {}
        }
        Ok(())
    }

    fn check_fare(&self, aetheryte: &Aetheryte, game: &Game) -> Result<(), Refusal> {
        let Aetheryte { name, cost, .. } = aetheryte;
        let fare = grouped(*cost);
        if *cost > 0 && !self.may_pay {
            refuse!(
                "The trip now needs a teleport to {name} for {fare} gil, which this call may not spend.";
                caller: "Call navigate_to again."
            );
        }
        if let Some(gil) = game.gil.filter(|gil| gil < cost) {
            let gil = grouped(gil);
            refuse!(
                "The teleport to {name} costs {fare} gil, and the character has {gil}.";
                caller: "Ask the player to go there."
            );
        }
        Ok(())
    }

    /// Sets the map flag, unless it is there already: setting it opens the map.
    async fn set_flag(&self, zone: &Place, position: Position) -> Result<(), Refusal> {
        let link = self.call.link();
        let flag = query(link, &GetFlag {}).await?.and_then(|reply| reply.flag);
        let is_there = flag.is_some_and(|it| {
            it.zone.id == zone.id && distance(it.position, position) < FLAG_TOLERANCE
        });
        if !is_there && zone.id != UNKNOWN_ZONE {
            if_supported(link.request(&SetFlag { zone_id: zone.id, position }).await)?;
        }
        Ok(())
    }
}
