//! The next leg toward a destination. It is worked out from the game's present state each time, so
//! it does not matter who did the last one, or whether the player took another way.

use xivmcp_messages::game::{Game, Place, Position};
use xivmcp_messages::text::{grouped, line, quoted};
use xivmcp_messages::wire::abilities::{
    Aetheryte, GetNearby, GetTravel, GoToInn, NearbyObject, ObjectKind, Travel, Zone, distance,
};
use xivmcp_messages::{Refusal, refusal};

use super::destination::{DESTINATIONS, Destination, is_in_zone};
use crate::game_link::GameLink;
use crate::own_tools::game_access::{find_by_name, name_list, query, read_game, require_known};

/// How near counts as arrived, in map units. A player can get this near by the map's coordinates.
const ARRIVAL_RADIUS: f64 = 0.3;

/// The character and what is around it, at one moment.
#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    pub game: Game,
    pub travel: Travel,
    pub nearby: Vec<NearbyObject>,
}

impl Surroundings {
    pub async fn read(link: &GameLink, destination: &Destination) -> Result<Self, Refusal> {
        let before = query(link, &GetTravel {}).await?.unwrap_or_default();
        let nearby = match destination {
            Destination::Location { .. } => None,
            _ => query(link, &GetNearby {}).await?,
        };
        let game = read_game(link).await?;
        // Read twice, since a loading screen in between would mix two zones.
        let mut travel = query(link, &GetTravel {}).await?.unwrap_or_default();
        travel.loading |= before.loading;
        travel.under_way |= before.under_way;
        Ok(Self { game, travel, nearby: nearby.map(|nearby| nearby.objects).unwrap_or_default() })
    }

    fn find(&self, name: &str) -> Result<&NearbyObject, Refusal> {
        find_by_name(name, &self.nearby, |object| &object.name)?.ok_or_else(|| {
            let name = quoted(name);
            let seen = name_list(self.nearby.iter().map(|object| object.name.as_str()));
            refusal!(
                "Nothing in sight is called {name}. In sight: {seen}. {DESTINATIONS}";
                caller: "Go closer first, by zone, x and y."
            )
        })
    }

    fn nearest(&self, kind: ObjectKind) -> Option<&NearbyObject> {
        self.nearby.iter().find(|object| object.kind == kind)
    }
}

/// One part of a route, done by a helper plugin or by the player.
#[derive(Debug, Clone, PartialEq)]
pub enum Leg {
    /// Teleport into another zone.
    Teleport { zone: Place, aetheryte: Aetheryte },
    /// Walk to within `range` yalms of a nearby object.
    WalkToObject { id: String, name: String, at: Position, range: f64 },
    /// Walk to map coordinates in this zone.
    WalkToPosition { at: Position },
    /// Go to the room at this city's inn.
    EnterInn,
    /// Something that only the player can do.
    ByHand { request: String },
}

impl Leg {
    /// Whether the character is still on this leg, though what it leads to may have moved.
    pub fn continues(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::WalkToObject { id, .. }, Self::WalkToObject { id: earlier, .. }) => {
                id == earlier
            }
            (Self::Teleport { zone, .. }, Self::Teleport { zone: earlier, .. }) => zone == earlier,
            _ => self == earlier,
        }
    }

    pub fn has_helper(&self, travel: Travel) -> bool {
        match self {
            Self::Teleport { .. } | Self::EnterInn => travel.can_teleport,
            Self::WalkToObject { .. } | Self::WalkToPosition { .. } => travel.can_walk,
            Self::ByHand { .. } => false,
        }
    }

    /// The leg as a request to the player, which also serves as a line of progress.
    pub fn instruction(&self) -> String {
        match self {
            Self::Teleport { zone, aetheryte: Aetheryte { name, cost, .. } } => {
                format!("Teleport to {name} in {} ({} gil).", zone.name, grouped(*cost))
            }
            Self::WalkToObject { name, at, .. } => {
                format!("Walk to {} at ({:.1}, {:.1}).", line(name, 80), at.x, at.y)
            }
            Self::WalkToPosition { at } => format!("Walk to ({:.1}, {:.1}).", at.x, at.y),
            Self::EnterInn => ENTER_INN.into(),
            Self::ByHand { request } => request.clone(),
        }
    }
}

const ENTER_INN: &str = "Go to your room at this city's inn.";

impl Destination {
    /// `None` once the character has arrived.
    pub fn next_leg(&self, around: &Surroundings) -> Result<Option<Leg>, Refusal> {
        Ok(match self {
            Self::Bell { cities } => match around.nearest(ObjectKind::SummoningBell) {
                Some(bell) => toward_object(bell),
                None if cities.is_empty() || around.travel.in_inn => {
                    Some(by_hand("Go to a summoning bell."))
                }
                None => Some(toward_inn(cities, around)),
            },
            Self::Inn { .. } if around.travel.in_inn => None,
            Self::Inn { cities } => Some(toward_inn(cities, around)),
            Self::Object { name } => toward_object(around.find(name)?),
            Self::Location { zone, position } if !is_in_zone(&around.game, &zone.place) => {
                Some(toward_zone(zone, *position))
            }
            Self::Location { position: None, .. } => None,
            Self::Location { position: Some(at), .. } => {
                let here = require_known("the position", around.game.position)?;
                (distance(here, *at) > ARRIVAL_RADIUS).then_some(Leg::WalkToPosition { at: *at })
            }
        })
    }
}

fn by_hand(request: impl Into<String>) -> Leg {
    Leg::ByHand { request: request.into() }
}

fn toward_object(object: &NearbyObject) -> Option<Leg> {
    // In yalms. An aetheryte is too broad to get near its middle.
    let reach = if object.kind == ObjectKind::Aetheryte { 15.0 } else { 4.5 };
    (object.distance > reach).then(|| Leg::WalkToObject {
        id: object.id.clone(),
        name: object.name.clone(),
        at: object.position,
        range: reach * 2.0 / 3.0,
    })
}

fn toward_zone(zone: &Zone, target: Option<Position>) -> Leg {
    let walk = |aetheryte: &Aetheryte| {
        aetheryte.position.zip(target).map_or(f64::INFINITY, |(from, to)| distance(from, to))
    };
    let nearest_then_cheapest = |first: &&Aetheryte, second: &&Aetheryte| {
        walk(first).total_cmp(&walk(second)).then(first.cost.cmp(&second.cost))
    };
    match zone.aetherytes.iter().min_by(nearest_then_cheapest) {
        Some(aetheryte) => Leg::Teleport { zone: zone.place.clone(), aetheryte: aetheryte.clone() },
        None => by_hand(format!("Travel to {}.", zone.place.name)),
    }
}

fn toward_inn(cities: &[Zone], around: &Surroundings) -> Leg {
    if !cities.iter().any(|city| is_in_zone(&around.game, &city.place)) {
        let fare = |city: &Zone| city.aetherytes.iter().map(|aetheryte| aetheryte.cost).min();
        let cheapest = cities.iter().filter(|city| fare(city).is_some()).min_by_key(|it| fare(it));
        return cheapest.map_or_else(|| by_hand("Go to an inn room."), |it| toward_zone(it, None));
    }
    // Lifestream goes for free only from the aetheryte.
    let Travel { can_walk, can_teleport, .. } = around.travel;
    match around.nearest(ObjectKind::Aetheryte) {
        Some(aetheryte) if aetheryte.distance < GoToInn::AETHERYTE_YALMS => Some(Leg::EnterInn),
        Some(aetheryte) if can_walk && can_teleport => toward_object(aetheryte),
        _ => None,
    }
    .unwrap_or_else(|| by_hand(ENTER_INN))
}

#[cfg(test)]
mod tests {
    use ObjectKind::{Aetheryte as Crystal, SummoningBell};

    use super::super::destination::UNKNOWN_ZONE;
    use super::*;

    const HERE: Position = Position { x: 10.0, y: 10.0 };

    /// Each aetheryte is a name, a cost and perhaps an x.
    fn zone(id: u32, aetherytes: &[(&str, u64, Option<f64>)]) -> Zone {
        let aetherytes = aetherytes.iter().map(|&(name, cost, x)| {
            let position = x.map(|x| Position { x, ..HERE });
            Aetheryte { id, sub_index: 0, name: name.into(), cost, position }
        });
        Zone { place: Place { id, name: format!("Zone {id}") }, aetherytes: aetherytes.collect() }
    }

    fn around(zone_id: u32, nearby: &[(ObjectKind, f64)]) -> Surroundings {
        let zone = Some(zone(zone_id, &[]).place);
        let nearby = nearby.iter().map(|&(kind, distance)| {
            let name = format!("{kind:?}");
            NearbyObject { id: name.clone(), name, kind, position: HERE, distance }
        });
        Surroundings {
            game: Game { zone, position: Some(HERE), ..Game::default() },
            travel: Travel { can_walk: true, can_teleport: true, ..Travel::default() },
            nearby: nearby.collect(),
        }
    }

    #[track_caller]
    fn check(destination: &Destination, around: &Surroundings, instruction: &str) {
        let leg = destination.next_leg(around).unwrap();
        assert_eq!(leg.map_or("arrived".into(), |leg| leg.instruction()), instruction);
    }

    #[test]
    fn a_bell_in_sight_is_walked_to_and_any_other_is_sought_at_the_cheapest_inn() {
        let cities = vec![zone(1, &[("A", 900, None)]), zone(2, &[]), zone(3, &[("C", 200, None)])];
        let bell = Destination::Bell { cities };
        check(&bell, &around(9, &[(SummoningBell, 4.0)]), "arrived");
        check(&bell, &around(9, &[(SummoningBell, 5.0)]), "Walk to SummoningBell at (10.0, 10.0).");
        check(&bell, &around(9, &[]), "Teleport to C in Zone 3 (200 gil).");
        check(&bell, &around(1, &[(Crystal, 10.0)]), ENTER_INN);
    }

    #[test]
    fn lifestream_is_sent_to_the_inn_only_from_the_aetheryte() {
        let inn = Destination::Inn { cities: vec![zone(1, &[("A", 900, None)])] };
        assert_eq!(inn.next_leg(&around(1, &[(Crystal, 24.0)])), Ok(Some(Leg::EnterInn)));
        check(&inn, &around(1, &[(Crystal, 26.0)]), "Walk to Aetheryte at (10.0, 10.0).");
        assert_eq!(inn.next_leg(&around(1, &[])), Ok(Some(by_hand(ENTER_INN))));
    }

    #[test]
    fn the_aetheryte_is_the_nearest_to_the_spot_or_else_the_cheapest() {
        let target = |zone| Destination::Location { zone, position: Some(HERE) };
        let placed =
            zone(1, &[("Far", 100, Some(30.0)), ("Near", 300, Some(12.0)), ("Estate", 9, None)]);
        check(&target(placed), &around(9, &[]), "Teleport to Near in Zone 1 (300 gil).");
        let unplaced = zone(1, &[("Dear", 300, None), ("Cheap", 100, None)]);
        check(&target(unplaced), &around(9, &[]), "Teleport to Cheap in Zone 1 (100 gil).");
        check(&target(zone(1, &[])), &around(9, &[]), "Travel to Zone 1.");
    }

    #[test]
    fn a_zone_that_the_link_cannot_look_up_is_known_by_its_name() {
        let place = Place { id: UNKNOWN_ZONE, name: "zone 9".into() };
        let destination =
            Destination::Location { zone: Zone { place, aetherytes: vec![] }, position: None };
        check(&destination, &around(1, &[]), "Travel to zone 9.");
        check(&destination, &around(9, &[]), "arrived");
    }
}
