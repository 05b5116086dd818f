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

/// What the arguments name, before the game is asked where that is.
pub(super) enum Target<'a> {
    Bell,
    Inn,
    Flag,
    Object(&'a str),
    Location(Option<Position>),
}

pub(super) const DESTINATIONS: &str =
    "The destinations are summoning_bell, inn, flag, and npc or object with a name.";

impl Destination {
    pub async fn of(args: &NavigateTo, link: &GameLink) -> Result<Self, Refusal> {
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
        Ok(match args.target()? {
            Target::Bell => Self::Bell { cities: cities.await? },
            Target::Inn => Self::Inn { cities: cities.await? },
            Target::Flag => {
                let flag = find_flag(link).await?;
                let zone = find_zone(link, Some(&flag.zone.id.to_string())).await?;
                let zone = Zone { place: flag.zone, ..zone };
                Self::Location { zone, position: Some(flag.position) }
            }
            Target::Object(name) => Self::Object { name: name.into() },
            Target::Location(position) => {
                Self::Location { zone: find_zone(link, args.zone.as_deref()).await?, position }
            }
        })
    }
}

impl NavigateTo {
    /// Arguments that name no one place are refused.
    pub(super) fn target(&self) -> Result<Target<'_>, Refusal> {
        match (self.destination.as_deref(), self.name.as_deref(), &self.zone, self.x, self.y) {
            (Some(destination), name, None, None, None) => named_target(destination, name),
            (None, None, Some(_), None, None) => Ok(Target::Location(None)),
            (None, None, _, Some(x), Some(y)) => Ok(Target::Location(Some(map_position(x, y)?))),
            _ => refuse!(
                "That names no one place. Give destination alone, or else zone, x and y (x and y together)."
            ),
        }
    }
}

fn named_target<'a>(destination: &'a str, name: Option<&'a str>) -> Result<Target<'a>, Refusal> {
    let kind = destination.trim().to_lowercase().replace(' ', "_");
    Ok(match (kind.as_str(), name.filter(|name| !name.trim().is_empty())) {
        ("summoning_bell", None) => Target::Bell,
        ("inn", None) => Target::Inn,
        ("flag", None) => Target::Flag,
        ("npc" | "object", Some(name)) => Target::Object(name),
        ("npc" | "object", None) => refuse!("Which {kind}? Give its name as name."),
        (_, None) => Target::Object(destination),
        (_, Some(_)) => {
            refuse!("{} is no destination that takes a name. {DESTINATIONS}", quoted(destination))
        }
    })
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
