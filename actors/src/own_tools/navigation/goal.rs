//! Where a trip is to end.

use xivmcp_messages::game::{Place, Position};
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::wire::abilities::{
    FindInnCities, FindZones, GetFlag, MAP_UNITS, Zone, is_on_a_map,
};
use xivmcp_messages::{Refusal, refuse};

use super::NavigateTo;
use crate::game_link::GameLink;
use crate::own_tools::errand::{ask, in_game, known, named};

/// Stands for the id of a zone that the link cannot look up, and that is known by name alone.
pub const UNKNOWN_ZONE: u32 = 0;

#[derive(Debug, Clone, PartialEq)]
pub enum Goal {
    /// Every inn room has a bell, so without one in sight the way leads to an inn.
    Bell {
        cities: Vec<Zone>,
    },
    Inn {
        cities: Vec<Zone>,
    },
    Object {
        name: String,
    },
    /// Without a position, anywhere in the zone.
    Spot {
        zone: Zone,
        position: Option<Position>,
    },
}

impl Goal {
    pub async fn of(args: &NavigateTo, link: &GameLink) -> Result<Self, Refusal> {
        let (zone, position) = match (&args.destination, args.zone.as_deref(), args.x, args.y) {
            (Some(destination), None, None, None) => return Self::called(destination, link).await,
            (None, zone, Some(x), Some(y)) => (zone, Some(on_the_map(x, y)?)),
            (None, zone @ Some(_), None, None) => (zone, None),
            _ => refuse!(
                "That names no one place. Give destination alone, or else zone, x and y (x and y together)."
            ),
        };
        Ok(Self::Spot { zone: find_zone(link, zone).await?, position })
    }

    async fn called(destination: &str, link: &GameLink) -> Result<Self, Refusal> {
        let cities = async {
            let found = ask(link, &FindInnCities {}).await;
            found.map(|found| found.map(|found| found.zones).unwrap_or_default())
        };
        Ok(match destination.trim().to_lowercase().replace(' ', "_").as_str() {
            "summoning_bell" => Self::Bell { cities: cities.await? },
            "inn" => Self::Inn { cities: cities.await? },
            "flag" => {
                let Some(flag) = ask(link, &GetFlag {}).await?.and_then(|reply| reply.flag) else {
                    refuse!("No flag is set on the map. Use set_map_flag, or give zone, x and y.");
                };
                let zone = find_zone(link, Some(&flag.zone.id.to_string())).await?;
                let zone = Zone { place: flag.zone, ..zone };
                Self::Spot { zone, position: Some(flag.position) }
            }
            _ => Self::Object { name: destination.into() },
        })
    }
}

pub fn on_the_map(x: f64, y: f64) -> Result<Position, Refusal> {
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
    let here = known("the zone", in_game(link).await?.zone)?;
    let Some(search) = search.map(|search| line(search, 100)) else {
        return Ok(without_aetherytes(here));
    };
    let id = search.parse().ok();
    // Many zones share a name with their instanced copies, and the one meant is then this one.
    if id == Some(here.id) || here.name.eq_ignore_ascii_case(&search) {
        return Ok(without_aetherytes(here));
    }
    let Some(mut found) = ask(link, &FindZones { search: search.clone() }).await? else {
        return Ok(without_aetherytes(Place { id: id.unwrap_or(UNKNOWN_ZONE), name: search }));
    };
    found.zones.sort_by_key(|zone| zone.aetherytes.is_empty());
    let zone = match found.zones.iter().find(|zone| Some(zone.place.id) == id) {
        None => named(&search, &found.zones, |zone| &zone.place.name)?,
        by_id => by_id,
    };
    match zone {
        Some(zone) => Ok(zone.clone()),
        None => refuse!("No zone is called {}. Use the name that the map shows.", quoted(&search)),
    }
}
