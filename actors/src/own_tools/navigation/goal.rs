//! Where a trip is to end.

use xivmcp_messages::game::{Game, Place, Position};
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::wire::abilities::{
    FindInnCities, FindZones, GetFlag, GetNearby, MAP_UNITS, Spot, Zone, is_on_a_map,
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
        let position = args.spot()?;
        match &args.destination {
            Some(destination) => Self::called(destination, link).await,
            None => Ok(Self::Spot { zone: find_zone(link, args.zone.as_deref()).await?, position }),
        }
    }

    async fn called(destination: &str, link: &GameLink) -> Result<Self, Refusal> {
        let cities = async {
            // Arriving would go unseen, and the trip would hold the turn for good.
            if ask(link, &GetNearby {}).await?.is_none() {
                refuse!("The game link cannot see a bell or an inn. Give zone, x and y instead.");
            }
            let found = ask(link, &FindInnCities {}).await?;
            Ok::<_, Refusal>(found.map(|found| found.zones).unwrap_or_default())
        };
        Ok(match destination.trim().to_lowercase().replace(' ', "_").as_str() {
            "summoning_bell" => Self::Bell { cities: cities.await? },
            "inn" => Self::Inn { cities: cities.await? },
            "flag" => {
                let flag = find_flag(link).await?;
                let zone = find_zone(link, Some(&flag.zone.id.to_string())).await?;
                let zone = Zone { place: flag.zone, ..zone };
                Self::Spot { zone, position: Some(flag.position) }
            }
            _ => Self::Object { name: destination.into() },
        })
    }
}

impl NavigateTo {
    /// Its x and y, if it has them. Arguments that name no one place are refused.
    pub(super) fn spot(&self) -> Result<Option<Position>, Refusal> {
        match (&self.destination, &self.zone, self.x, self.y) {
            (Some(_), None, None, None) | (None, Some(_), None, None) => Ok(None),
            (None, _, Some(x), Some(y)) => on_the_map(x, y).map(Some),
            _ => refuse!(
                "That names no one place. Give destination alone, or else zone, x and y (x and y together)."
            ),
        }
    }
}

pub async fn find_flag(link: &GameLink) -> Result<Spot, Refusal> {
    match ask(link, &GetFlag {}).await?.map(|reply| reply.flag) {
        Some(Some(flag)) => Ok(flag),
        Some(None) => {
            refuse!("No flag is set on the map. Use set_map_flag, or give zone, x and y.")
        }
        None => refuse!("The game link cannot read the map's flag. Give zone, x and y instead."),
    }
}

/// A link that cannot look zones up leaves only the name to go by.
pub fn is_in(game: &Game, zone: &Place) -> bool {
    game.zone.as_ref().is_some_and(|here| match zone.id {
        UNKNOWN_ZONE => here.name.eq_ignore_ascii_case(&zone.name),
        id => here.id == id,
    })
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
