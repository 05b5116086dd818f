//! Turns snapshots of the world into the notifications of a game link.

use serde_json::json;
use xivmcp_messages::game::{Holding, Holdings, InstalledPlugin};
use xivmcp_messages::wire::Frame;
use xivmcp_messages::wire::game::{Plugins, StateUpdate};

use super::world::Snapshot;

/// Remembers what the host has been told over one connection.
#[derive(Debug, Default)]
pub struct Reporter {
    told: StateUpdate,
    installed: Option<Vec<InstalledPlugin>>,
}

impl Reporter {
    pub fn report(&mut self, Snapshot { state, installed }: Snapshot) -> Vec<Frame> {
        let notification =
            |method: &str, params| Frame::Notification { method: method.into(), params };
        let mut frames = Vec::new();
        let news = self.news(state);
        if news != StateUpdate::default() {
            frames.push(notification("State", json!(news)));
        }
        if let Some(installed) = changed(&mut self.installed, Some(installed)) {
            frames.push(notification("Plugins", json!(Plugins { installed })));
        }
        frames
    }

    fn news(&mut self, now: StateUpdate) -> StateUpdate {
        let told = &mut self.told;
        if now.logged_in != told.logged_in {
            // Whoever logs in next is reported in full.
            *told = StateUpdate::default();
        }
        StateUpdate {
            logged_in: changed(&mut told.logged_in, now.logged_in),
            character: changed(&mut told.character, now.character),
            character_name: changed(&mut told.character_name, now.character_name),
            zone: changed(&mut told.zone, now.zone),
            world: changed(&mut told.world, now.world),
            position: changed(&mut told.position, now.position),
            gil: changed(&mut told.gil, now.gil),
            currencies: changed_holdings(&mut told.currencies, now.currencies),
            items: changed_holdings(&mut told.items, now.items),
            chat_sent: changed(&mut told.chat_sent, now.chat_sent),
        }
    }
}

/// The value, if it is known and the host has not been told it.
fn changed<T: Clone + PartialEq>(told: &mut Option<T>, now: Option<T>) -> Option<T> {
    let now = now.filter(|now| told.as_ref() != Some(now))?;
    Some(told.insert(now).clone())
}

fn changed_holdings(told: &mut Option<Holdings>, now: Option<Holdings>) -> Option<Holdings> {
    let before = told.clone().unwrap_or_default();
    let mut news = changed(told, now)?;
    for (id, holding) in before {
        match news.get(&id) {
            None => drop(news.insert(id, Holding { count: 0, ..holding })),
            Some(now) if *now == holding => drop(news.remove(&id)),
            Some(_) => {}
        }
    }
    Some(news)
}
