//! Where a trip is to end.

use xivmcp_messages::game::{Game, Place, Position};
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::wire::abilities::{
    FindInnCities, FindZones, GetFlag, GetNearby, MAP_UNITS, MapLocation, Zone, is_on_a_map,
};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::NavigateTo;
use crate::game_link::GameLink;
use crate::own_tools::game_access::{find_by_name, query, read_game, require_known};

/// Stands for the id of a zone that the link cannot look up, and that is known by name alone.
pub const UNKNOWN_ZONE: u32 = 0;

#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    /// Every inn room has a bell, so without one in sight the way leads to an inn.
    Bell { cities: Vec<Zone> },
    /// An inn room in any of the cities.
    Inn { cities: Vec<Zone> },
    /// A nearby object.
    Object { name: String },
    /// A position in a zone. Without a position, anywhere in it.
    Location { zone: Zone, position: Option<Position> },
}

impl Destination {
    pub async fn of(args: &NavigateTo, link: &GameLink) -> Result<Self, Refusal> {
        let position = args.position()?;
        match &args.destination {
            Some(destination) => Self::from_name(destination, link).await,
            None => {
                Ok(Self::Location { zone: find_zone(link, args.zone.as_deref()).await?, position })
            }
        }
    }

    async fn from_name(destination: &str, link: &GameLink) -> Result<Self, Refusal> {
        let cities = async {
            // Without this the arrival is never seen, and the trip never gives up the turn.
            if query(link, &GetNearby {}).await?.is_none() {
                refuse!(
                    "The game link cannot see a bell or an inn.";
                    caller: "Give zone, x and y instead."
                );
            }
            let found = query(link, &FindInnCities {}).await?;
            Ok::<_, Refusal>(found.map(|found| found.zones).unwrap_or_default())
        };
        Ok(match destination.trim().to_lowercase().replace(' ', "_").as_str() {
            "summoning_bell" => Self::Bell { cities: cities.await? },
            "inn" => Self::Inn { cities: cities.await? },
            "flag" => {
                let flag = find_flag(link).await?;
                let zone = find_zone(link, Some(&flag.zone.id.to_string())).await?;
                let zone = Zone { place: flag.zone, ..zone };
                Self::Location { zone, position: Some(flag.position) }
            }
            _ => Self::Object { name: destination.into() },
        })
    }
}

impl NavigateTo {
    /// Its x and y, if it has them. Arguments that name no one place are refused.
    pub(super) fn position(&self) -> Result<Option<Position>, Refusal> {
        match (&self.destination, &self.zone, self.x, self.y) {
            (Some(_), None, None, None) | (None, Some(_), None, None) => Ok(None),
            (None, _, Some(x), Some(y)) => map_position(x, y).map(Some),
            _ => refuse!(
                "That names no one place. Give destination alone, or else zone, x and y (x and y together)."
            ),
        }
    }
}

pub async fn find_flag(link: &GameLink) -> Result<MapLocation, Refusal> {
    match query(link, &GetFlag {}).await?.map(|reply| reply.flag) {
        Some(Some(flag)) => Ok(flag),
        Some(None) => {
            refuse!(
                "No flag is set on the map.";
                caller: "Use set_map_flag, or give zone, x and y."
            )
        }
        None => refuse!(
            "The game link cannot read the map's flag.";
            caller: "Give zone, x and y instead."
        ),
    }
}

/// Whether the character is in the zone. One without a known id is compared by name.
pub fn is_in_zone(game: &Game, zone: &Place) -> bool {
    game.zone.as_ref().is_some_and(|here| match zone.id {
        UNKNOWN_ZONE => here.name.eq_ignore_ascii_case(&zone.name),
        id => here.id == id,
    })
}

pub fn map_position(x: f64, y: f64) -> Result<Position, Refusal> {
    let position = Position { x, y };
    if !is_on_a_map(position) {
        refuse!(
            "({x}, {y}) is on no map. Use the coordinates that the map shows, 0 to {MAP_UNITS}."
        );
    }
    Ok(position)
}

/// The zone with that name or id. Without one, the zone that the character is in.
pub async fn find_zone(link: &GameLink, search: Option<&str>) -> Result<Zone, Refusal> {
    let without_aetherytes = |place| Zone { place, aetherytes: Vec::new() };
    let here = require_known("the zone", read_game(link).await?.zone)?;
    let Some(search) = search.map(|search| line(search, 100)) else {
        return Ok(without_aetherytes(here));
    };
    let id = search.parse().ok();
    // Many zones share a name with their instanced copies, and the one meant is then this one.
    if id == Some(here.id) || here.name.eq_ignore_ascii_case(&search) {
        return Ok(without_aetherytes(here));
    }
    let Some(mut found) = query(link, &FindZones { search: search.clone() }).await? else {
        return Ok(without_aetherytes(Place { id: id.unwrap_or(UNKNOWN_ZONE), name: search }));
    };
    found.zones.sort_by_key(|zone| zone.aetherytes.is_empty());
    let zone = match found.zones.iter().find(|zone| Some(zone.place.id) == id) {
        None => find_by_name(&search, &found.zones, |zone| &zone.place.name)?,
        by_id => by_id,
    };
    zone.cloned().ok_or_else(|| {
        refusal!(
            "No zone is called {}.", quoted(&search);
            caller: "Use the name that the map shows."
        )
    })
}
