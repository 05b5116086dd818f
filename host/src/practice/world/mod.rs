//! The practice game as a plain state machine: it takes actions, requests and the time.

mod abilities;
mod actions;
mod activity;
mod character;
mod duty;
mod gates;
mod lookup;
mod readings;
mod saved;
#[cfg(test)]
mod tests;
mod travel;

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::game::{Condition, Conditions, InstalledPlugin, Place, Position};
use xivmcp_messages::wire::abilities::{
    MapLocation, NearbyObject, ObjectKind, YALMS_PER_MAP_UNIT, distance,
};
use xivmcp_messages::wire::game::StateUpdate;
use xivmcp_messages::{Refusal, refuse, text};

use self::activity::Activity;
use self::character::{Character, Inventory};
use self::gates::Automation;
pub use self::saved::SavedWorld;
use self::travel::Movement;
use super::content::{self, Area, Landmark, LandmarkKind};
use super::{ChatLine, InstallState, PracticePlugin, View};

/// How late the server answers.
const SERVER_LAG: Duration = Duration::from_millis(150);
/// The least time between two counts of the player's input.
const INPUT_INTERVAL: Duration = Duration::from_secs(1);
const MAX_UNCONFIRMED: usize = 256;
const CHAT_LINES: usize = 200;
const CHAT_LINE_CHARS: usize = 500;
const SIGHT_YALMS: f64 = 150.0;

const VNAVMESH: &str = "vnavmesh";
const LIFESTREAM: &str = "Lifestream";

/// What a game link can see of the world at one moment.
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
    /// The server forced the last logout, and nobody has logged in since.
    disconnected: bool,
    /// Those that were switched on. Others follow from `movement`, `activity` and the zone.
    conditions: Conditions,
    player_input: u64,
    input_counts_from: Instant,
    movement: Movement,
    activity: Option<Activity>,
    /// Changes that the server has yet to confirm: when it will, and the inventory after each.
    unconfirmed: VecDeque<(Instant, Inventory)>,
    retainer_summoned: bool,
    flag: Option<(&'static Area, Position)>,
    chat: VecDeque<ChatLine>,
    plugins: Vec<PracticePlugin>,
    link_lists_items: bool,
    automation: Automation,
    /// A snapshot for each change, so that gil spent and earned back is still seen.
    history: Vec<Snapshot>,
}

impl World {
    pub fn new(now: Instant) -> Self {
        let loaded = |(plugin, version): (&str, &str)| PracticePlugin {
            plugin: plugin.into(),
            state: InstallState::Loaded,
            version: version.into(),
        };
        let helpers = [(VNAVMESH, "1.0.0"), (LIFESTREAM, "1.0.0")];
        Self {
            now,
            character: Character::first(),
            other_character: Character::second(),
            logged_in: true,
            disconnected: false,
            conditions: Conditions::empty(),
            player_input: 0,
            input_counts_from: now,
            movement: Movement::Still,
            activity: None,
            unconfirmed: VecDeque::new(),
            retainer_summoned: false,
            flag: None,
            chat: VecDeque::new(),
            plugins: helpers.into_iter().chain(gates::TARGETS).map(loaded).collect(),
            link_lists_items: true,
            automation: Automation::default(),
            history: Vec::new(),
        }
    }

    /// Lets the time up to `now` pass.
    pub fn advance(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(self.now);
        self.now += elapsed;
        self.confirm_changes(self.now);
        if self.movement != Movement::Still {
            self.advance_movement(elapsed);
            self.record();
        }
        self.advance_activity();
        self.advance_automation();
    }

    /// Whether the character stands idle, no plugin is at work, and every change is confirmed.
    pub fn is_settled(&self) -> bool {
        self.movement == Movement::Still
            && self.activity.is_none()
            && self.automation.is_idle()
            && self.is_confirmed()
    }

    pub fn is_confirmed(&self) -> bool {
        self.unconfirmed.is_empty()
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
        if self.logged_in {
            state.player_input = Some(self.player_input);
            state.conditions = Some(self.conditions());
        } else if self.disconnected {
            state.disconnected = Some(true);
        }
        if self.logged_in && !self.is_loading() {
            let Character { id, name, area, position, inventory, .. } = &self.character;
            state.character = Some((*id).into());
            state.character_name = Some((*name).into());
            state.zone = Some(area.place());
            state.world = Some(Place { id: 33, name: "Twintania".into() });
            state.position = Some(*position);
            state.gil = Some(inventory.gil);
            state.currencies = Some(inventory.currencies.clone());
            state.items = Some(inventory.items.clone());
            state.chat_sent = Some(inventory.chat_sent);
            state.chat_typed = Some(inventory.chat_typed);
            state.free_slots = Some(inventory.free_slots());
        }
        let installed = self.plugins.iter().filter(|entry| entry.state != InstallState::Missing);
        let installed = installed.map(|entry| InstalledPlugin {
            plugin: entry.plugin.clone(),
            name: entry.plugin.clone(),
            version: entry.version.clone(),
            loaded: entry.state == InstallState::Loaded,
        });
        Snapshot { state, installed: installed.collect() }
    }

    pub fn view(&self) -> View {
        let Character { name, area, position, inventory, .. } = &self.character;
        let zones =
            content::AREAS.iter().map(Area::zone).filter(|zone| !zone.aetherytes.is_empty());
        View {
            character: (*name).into(),
            logged_in: self.logged_in,
            disconnected: self.disconnected,
            loading: self.is_loading(),
            conditions: self.conditions(),
            under_way: self.movement != Movement::Still,
            zone: area.place(),
            position: *position,
            gil: inventory.gil,
            currencies: inventory.currencies.clone(),
            items: inventory.items.clone(),
            free_slots: inventory.free_slots(),
            chat: self.chat.iter().cloned().collect(),
            flag: self.flag(),
            nearby: self.nearby(),
            retainer: content::RETAINER.into(),
            listings: inventory.listings.clone(),
            plugins: self.plugins.clone(),
            link_lists_items: self.link_lists_items,
            zones: zones.collect(),
            wares: content::WARES,
        }
    }

    fn record(&mut self) {
        self.history.push(self.snapshot());
    }

    fn conditions(&self) -> Conditions {
        let mut conditions = self.conditions;
        conditions.extend(self.activity.map(Activity::condition));
        conditions.extend(self.character.duty.map(|_| Condition::Duty));
        conditions.extend(self.is_loading().then_some(Condition::Loading));
        conditions
    }

    fn count_input(&mut self) {
        if self.now >= self.input_counts_from {
            self.input_counts_from = self.now + INPUT_INTERVAL;
            self.player_input += 1;
            self.record();
        }
    }

    /// The inventory as the server has it, ahead of what the character sees.
    fn server_inventory(&self) -> Inventory {
        self.unconfirmed.back().map_or(&self.character.inventory, |(_, latest)| latest).clone()
    }

    /// The server makes the whole change or none of it, and its answer arrives a moment late.
    fn ask_server(
        &mut self,
        change: impl FnOnce(&mut Inventory) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        if self.unconfirmed.len() == MAX_UNCONFIRMED {
            refuse!("{MAX_UNCONFIRMED} deeds still wait for the server. Try again in a moment.");
        }
        let mut inventory = self.server_inventory();
        change(&mut inventory)?;
        self.unconfirmed.push_back((self.now + SERVER_LAG, inventory));
        Ok(())
    }

    fn confirm_changes(&mut self, until: Instant) {
        while let Some((_, inventory)) = self.unconfirmed.pop_front_if(|(due, _)| *due <= until) {
            self.character.inventory = inventory;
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
            .any(|entry| entry.plugin == plugin && entry.state == InstallState::Loaded)
    }

    fn flag(&self) -> Option<MapLocation> {
        self.flag.map(|(area, position)| MapLocation { zone: area.place(), position })
    }

    fn yalms_to(&self, landmark: &Landmark) -> f64 {
        distance(self.character.position, landmark.at) * YALMS_PER_MAP_UNIT
    }

    fn is_within(&self, yalms: f64, of: LandmarkKind) -> bool {
        let mut landmarks = self.character.area.landmarks.iter();
        landmarks.any(|landmark| landmark.kind == of && self.yalms_to(landmark) <= yalms)
    }

    fn nearby(&self) -> Vec<NearbyObject> {
        if self.require_in_game().is_err() {
            return Vec::new();
        }
        let landmarks = self.character.area.landmarks.iter().enumerate();
        let mut objects: Vec<_> = landmarks
            .map(|(index, landmark)| NearbyObject {
                id: index.to_string(),
                name: landmark.name.into(),
                kind: match landmark.kind {
                    LandmarkKind::Bell => ObjectKind::SummoningBell,
                    LandmarkKind::Aetheryte { .. } => ObjectKind::Aetheryte,
                    _ => ObjectKind::Other,
                },
                position: landmark.at,
                distance: self.yalms_to(landmark),
            })
            .filter(|object| object.distance <= SIGHT_YALMS)
            .collect();
        objects.sort_by(|first, second| first.distance.total_cmp(&second.distance));
        objects
    }
}
