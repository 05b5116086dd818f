//! The practice game as a plain state machine: it takes deeds, requests and the time.

mod abilities;
mod character;
mod deeds;
#[cfg(test)]
mod tests;
mod travel;

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::game::{InstalledPlugin, Place, Position};
use xivmcp_messages::wire::abilities::{
    NearbyObject, ObjectKind, Spot, YALMS_PER_MAP_UNIT, distance,
};
use xivmcp_messages::wire::game::StateUpdate;
use xivmcp_messages::{Refusal, refuse, text};

use self::character::{Belongings, Character};
use self::travel::Motion;
use super::atlas::{self, Area, Fixture, Role};
use super::{ChatLine, Listed, PluginSwitch, Presence, View, Ware};

/// How late the server answers.
const LAG: Duration = Duration::from_millis(150);
const MAX_UNANSWERED: usize = 256;
const CHAT_LINES: usize = 200;
const CHAT_LINE_CHARS: usize = 500;
const SIGHT_YALMS: f64 = 150.0;

const VNAVMESH: &str = "vnavmesh";
const LIFESTREAM: &str = "Lifestream";

/// All that a game link can know at one moment.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    pub state: StateUpdate,
    pub installed: Vec<InstalledPlugin>,
}

#[derive(Debug)]
pub struct World {
    now: Instant,
    character: Character,
    other_character: Character,
    logged_in: bool,
    motion: Motion,
    /// The server's answers that are still on their way, and when each arrives.
    unanswered: VecDeque<(Instant, Belongings)>,
    retainer_summoned: bool,
    flag: Option<(&'static Area, Position)>,
    chat: VecDeque<ChatLine>,
    plugins: Vec<PluginSwitch>,
    link_lists_items: bool,
    /// One for each change, so that gil spent and earned back is still seen.
    history: Vec<Snapshot>,
}

impl World {
    pub fn new(now: Instant) -> Self {
        let helper = |plugin: &str| PluginSwitch {
            plugin: plugin.into(),
            state: Presence::Loaded,
            version: "1.0.0".into(),
        };
        Self {
            now,
            character: Character::first(),
            other_character: Character::second(),
            logged_in: true,
            motion: Motion::Still,
            unanswered: VecDeque::new(),
            retainer_summoned: false,
            flag: None,
            chat: VecDeque::new(),
            plugins: vec![helper(VNAVMESH), helper(LIFESTREAM)],
            link_lists_items: true,
            history: Vec::new(),
        }
    }

    /// Lets the time up to `now` pass.
    pub fn advance(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(self.now);
        self.now += elapsed;
        self.hear_answers(self.now);
        if self.motion != Motion::Still {
            self.move_on(elapsed);
            self.record();
        }
    }

    /// Whether time would change nothing.
    pub fn is_settled(&self) -> bool {
        self.motion == Motion::Still && self.is_answered()
    }

    pub fn is_answered(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// What has happened since the last call, in order.
    pub fn take_history(&mut self) -> Vec<Snapshot> {
        std::mem::take(&mut self.history)
    }

    pub fn print(&mut self, speaker: &str, text: &str) {
        if self.chat.len() == CHAT_LINES {
            self.chat.pop_front();
        }
        let text = text::line(text, CHAT_LINE_CHARS);
        self.chat.push_back(ChatLine { speaker: speaker.into(), text });
        self.record();
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut state = StateUpdate { logged_in: Some(self.logged_in), ..StateUpdate::default() };
        if self.logged_in && !self.is_loading() {
            let Character { id, name, area, position, belongings, .. } = &self.character;
            state.character = Some((*id).into());
            state.character_name = Some((*name).into());
            state.zone = Some(area.place());
            state.world = Some(Place { id: 33, name: "Twintania".into() });
            state.position = Some(*position);
            state.gil = Some(belongings.gil);
            state.currencies = Some(belongings.currencies.clone());
            state.items = Some(belongings.items.clone());
            state.chat_sent = Some(belongings.chat_sent);
        }
        let installed = self.plugins.iter().filter(|switch| switch.state != Presence::Missing);
        let installed = installed.map(|switch| InstalledPlugin {
            plugin: switch.plugin.clone(),
            name: switch.plugin.clone(),
            version: switch.version.clone(),
            loaded: switch.state == Presence::Loaded,
        });
        Snapshot { state, installed: installed.collect() }
    }

    pub fn view(&self) -> View {
        let Character { name, area, position, belongings, .. } = &self.character;
        let listings = belongings.listings.iter().map(|offer| Listed {
            item: offer.item.name.into(),
            quantity: offer.quantity,
            price: offer.price,
            hq: false,
        });
        let zones = atlas::AREAS.iter().map(Area::zone).filter(|zone| !zone.aetherytes.is_empty());
        let wares =
            atlas::ITEMS.iter().map(|good| Ware { item: good.name.into(), price: good.price });
        View {
            character: (*name).into(),
            logged_in: self.logged_in,
            loading: self.is_loading(),
            under_way: self.motion != Motion::Still,
            zone: area.place(),
            position: *position,
            gil: belongings.gil,
            currencies: belongings.currencies.clone(),
            items: belongings.items.clone(),
            chat: self.chat.iter().cloned().collect(),
            flag: self.flag(),
            nearby: self.nearby(),
            retainer: atlas::RETAINER.into(),
            listings: listings.collect(),
            plugins: self.plugins.clone(),
            link_lists_items: self.link_lists_items,
            zones: zones.collect(),
            wares: wares.collect(),
        }
    }

    fn record(&mut self) {
        self.history.push(self.snapshot());
    }

    /// The belongings as the server has them, ahead of what the character sees.
    fn on_the_server(&self) -> Belongings {
        self.unanswered.back().map_or(&self.character.belongings, |(_, latest)| latest).clone()
    }

    /// The server makes the whole change or none of it, and its answer arrives a moment late.
    fn ask_server(
        &mut self,
        change: impl FnOnce(&mut Belongings) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        if self.unanswered.len() == MAX_UNANSWERED {
            refuse!("{MAX_UNANSWERED} deeds still wait for the server. Try again in a moment.");
        }
        let mut belongings = self.on_the_server();
        change(&mut belongings)?;
        self.unanswered.push_back((self.now + LAG, belongings));
        Ok(())
    }

    fn hear_answers(&mut self, until: Instant) {
        while let Some((_, belongings)) = self.unanswered.pop_front_if(|(due, _)| *due <= until) {
            self.character.belongings = belongings;
            self.record();
        }
    }

    fn require_in_game(&self) -> Result<(), Refusal> {
        if self.is_loading() {
            refuse!("The game shows a loading screen. Try again in a moment.");
        }
        if !self.logged_in {
            refuse!("No character is logged in. Log in first.");
        }
        Ok(())
    }

    fn is_loaded(&self, plugin: &str) -> bool {
        self.plugins
            .iter()
            .any(|switch| switch.plugin == plugin && switch.state == Presence::Loaded)
    }

    fn flag(&self) -> Option<Spot> {
        self.flag.map(|(area, position)| Spot { zone: area.place(), position })
    }

    fn yalms_to(&self, fixture: &Fixture) -> f64 {
        distance(self.character.position, fixture.at) * YALMS_PER_MAP_UNIT
    }

    fn is_within(&self, yalms: f64, of: Role) -> bool {
        let mut fixtures = self.character.area.fixtures.iter();
        fixtures.any(|fixture| fixture.role == of && self.yalms_to(fixture) <= yalms)
    }

    fn nearby(&self) -> Vec<NearbyObject> {
        if self.require_in_game().is_err() {
            return Vec::new();
        }
        let fixtures = self.character.area.fixtures.iter().enumerate();
        let mut objects: Vec<_> = fixtures
            .map(|(index, fixture)| NearbyObject {
                id: index.to_string(),
                name: fixture.name.into(),
                kind: match fixture.role {
                    Role::Bell => ObjectKind::SummoningBell,
                    Role::Aetheryte { .. } => ObjectKind::Aetheryte,
                    _ => ObjectKind::Other,
                },
                position: fixture.at,
                distance: self.yalms_to(fixture),
            })
            .filter(|object| object.distance <= SIGHT_YALMS)
            .collect();
        objects.sort_by(|first, second| first.distance.total_cmp(&second.distance));
        objects
    }
}
