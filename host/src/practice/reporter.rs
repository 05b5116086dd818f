//! Turns snapshots of the world into the notifications of a game link.

use serde_json::json;
use xivmcp_messages::game::{Holding, Holdings, InstalledPlugin};
use xivmcp_messages::wire::Frame;
use xivmcp_messages::wire::game::{Plugins, StateUpdate};

use super::world::Snapshot;

/// Remembers what the host has been told over one connection.
#[derive(Debug, Default)]
pub struct ChangeReporter {
    reported: StateUpdate,
    /// The last character that was reported. The host keeps its holdings over a logout.
    character: Option<String>,
    installed: Option<Vec<InstalledPlugin>>,
}

impl ChangeReporter {
    pub fn report(&mut self, Snapshot { state, installed }: Snapshot) -> Vec<Frame> {
        let notification =
            |method: &str, params| Frame::Notification { method: method.into(), params };
        let mut frames = Vec::new();
        let changes = self.changes(state);
        if changes != StateUpdate::default() {
            frames.push(notification("State", json!(changes)));
        }
        if let Some(installed) = changed(&mut self.installed, Some(installed)) {
            frames.push(notification("Plugins", json!(Plugins { installed })));
        }
        frames
    }

    fn changes(&mut self, now: StateUpdate) -> StateUpdate {
        let reported = &mut self.reported;
        if now.logged_in != reported.logged_in {
            // Whoever logs in next is reported in full.
            let [currencies, items] = [&mut reported.currencies, &mut reported.items].map(emptied);
            *reported = StateUpdate { currencies, items, ..StateUpdate::default() };
        }
        if changed(&mut self.character, now.character.clone()).is_some() {
            (reported.currencies, reported.items) = (None, None);
        }
        StateUpdate {
            logged_in: changed(&mut reported.logged_in, now.logged_in),
            character: changed(&mut reported.character, now.character),
            character_name: changed(&mut reported.character_name, now.character_name),
            zone: changed(&mut reported.zone, now.zone),
            world: changed(&mut reported.world, now.world),
            position: changed(&mut reported.position, now.position),
            gil: changed(&mut reported.gil, now.gil),
            currencies: changed_holdings(&mut reported.currencies, now.currencies),
            items: changed_holdings(&mut reported.items, now.items),
            chat_sent: changed(&mut reported.chat_sent, now.chat_sent),
            chat_typed: changed(&mut reported.chat_typed, now.chat_typed),
            player_input: changed(&mut reported.player_input, now.player_input),
            conditions: changed(&mut reported.conditions, now.conditions),
            free_slots: changed(&mut reported.free_slots, now.free_slots),
            disconnected: changed(&mut reported.disconnected, now.disconnected),
            calls_run: None,
        }
    }
}

/// The value, if it is known and the host has not been told it.
fn changed<T: Clone + PartialEq>(reported: &mut Option<T>, now: Option<T>) -> Option<T> {
    let now = now.filter(|now| reported.as_ref() != Some(now))?;
    Some(reported.insert(now).clone())
}

fn changed_holdings(reported: &mut Option<Holdings>, now: Option<Holdings>) -> Option<Holdings> {
    let before = reported.clone().unwrap_or_default();
    let mut changes = changed(reported, now)?;
    for (id, holding) in before {
        match changes.get(&id) {
            None => drop(changes.insert(id, Holding { count: 0, ..holding })),
            Some(now) if *now == holding => drop(changes.remove(&id)),
            Some(_) => {}
        }
    }
    Some(changes)
}

/// With every count at 0, so that the next report names what is still held and what is gone.
fn emptied(reported: &mut Option<Holdings>) -> Option<Holdings> {
    let emptied = |(id, holding)| (id, Holding { count: 0, ..holding });
    Some(reported.take()?.into_iter().map(emptied).collect())
}
