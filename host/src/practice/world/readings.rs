//! The world's answers to the requests that only read the character and the game's data.

use jiff::Timestamp;
use serde_json::{Value, json};
use xivmcp_messages::wire::game::GameRequest;
use xivmcp_messages::wire::lookup::{FindDuty, FindItem, FindQuest};
use xivmcp_messages::wire::readings::{
    Age, CharacterSheet, CurrencyCaps, CurrentDuty, Forecast, Gear, GetCharacter, GetCurrencyCaps,
    GetDuty, GetParty, GetQuests, GetRetainers, GetWeather, ItemLocations, JobLevel, Journal,
    LocateItem, Party, PartyMember, RetainerList, RetainerSummary, Stock, Storage, StorageName,
    WeeklyTomestones,
};
use xivmcp_messages::wire::{RpcError, read_params};

use super::World;
use super::lookup::{duties, find, quests};
use crate::practice::content::{self, Item, Job, PALADIN};

const WEATHER: [&str; 5] = ["Clear Skies", "Fair Skies", "Clouds", "Fair Skies", "Rain"];
const IN_SADDLEBAG: (&Item, u64) = (&content::ETHER, 3);
const WITH_RETAINER: (&Item, u64) = (&content::POTION, 20);
const VENTURE_SECONDS: i64 = 3600;

impl World {
    pub(super) fn read(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let in_game = |reply: Value| self.require_in_game().map(|()| reply);
        Ok(match method {
            FindItem::METHOD => {
                json!(find(self.items(), &read_params::<FindItem>(method, params)?.search))
            }
            FindDuty::METHOD => {
                json!(find(duties(), &read_params::<FindDuty>(method, params)?.search))
            }
            FindQuest::METHOD => {
                in_game(json!(find(quests(), &read_params::<FindQuest>(method, params)?.search)))?
            }
            GetCharacter::METHOD => in_game(json!(self.character_sheet()))?,
            GetCurrencyCaps::METHOD => in_game(json!(currency_caps()))?,
            GetRetainers::METHOD => in_game(json!(self.retainers()))?,
            LocateItem::METHOD => in_game(json!(self.locate(&read_params(method, params)?)))?,
            GetQuests::METHOD => {
                let quests = quests().into_iter().filter(|quest| quest.step.is_some()).collect();
                in_game(json!(Journal { quests, leve_allowances: 42 }))?
            }
            GetParty::METHOD => in_game(json!(self.party()))?,
            GetDuty::METHOD => json!(CurrentDuty { duty: self.current_duty() }),
            GetWeather::METHOD => in_game(json!(forecast(read_params(method, params)?)))?,
            _ => return Err(RpcError::method_not_found(method)),
        })
    }

    fn character_sheet(&self) -> CharacterSheet {
        let job_level = |job: Job| JobLevel {
            name: job.name.into(),
            abbreviation: job.abbreviation.into(),
            level: job.level,
            exp: job.exp_needed / 4,
            exp_needed: Some(job.exp_needed),
        };
        let weapon = self.character.inventory.items.get(content::RELIC.id).map(|held| Gear {
            slot: "main_hand".into(),
            id: content::RELIC.id.into(),
            name: held.name.clone(),
            item_level: 80,
            hq: false,
            condition_percent: 87,
            materia: 0,
        });
        CharacterSheet {
            job: PALADIN.name.into(),
            level: PALADIN.level,
            synced_level: None,
            item_level: weapon.as_ref().map_or(0, |weapon| weapon.item_level),
            jobs: [PALADIN, content::BLACKSMITH, content::MINER].map(job_level).into(),
            gear: weapon.into_iter().collect(),
        }
    }

    fn retainer_age(&self) -> Age {
        if self.retainer_summoned { Age::Seconds(0) } else { Age::ThisLogin }
    }

    /// The retainer is always on a venture that ends at the next full hour.
    fn retainers(&self) -> RetainerList {
        let ends = (Timestamp::now().as_second() / VENTURE_SECONDS + 1) * VENTURE_SECONDS;
        let retainer = RetainerSummary {
            name: content::RETAINER.into(),
            job: Some(content::MINER.name.into()),
            level: 18,
            gil: 2500,
            used_slots: 1,
            listings: self.character.inventory.listings.len() as u16,
            venture_ends: Timestamp::from_second(ends).ok(),
        };
        RetainerList { retainers: vec![retainer], age: self.retainer_age() }
    }

    fn locate(&self, LocateItem { item_id }: &LocateItem) -> ItemLocations {
        let stock = |storage, count, age| {
            let retainer = (storage == Storage::Retainer).then(|| content::RETAINER.into());
            Stock { name: StorageName { storage, retainer }, count, hq: 0, age }
        };
        let stored = |(item, count): (&Item, u64)| if item.id == item_id { count } else { 0 };
        let carried = self.character.inventory.items.get(item_id).map_or(0, |held| held.count);
        let carried_in =
            if item_id == content::RELIC.id { Storage::Equipped } else { Storage::Bags };
        let searched = vec![
            stock(carried_in, carried, Age::Seconds(0)),
            stock(Storage::Saddlebag, stored(IN_SADDLEBAG), Age::Unknown),
            stock(Storage::Retainer, stored(WITH_RETAINER), self.retainer_age()),
        ];
        ItemLocations { searched, unseen: Vec::new() }
    }

    fn party(&self) -> Party {
        let member = |name: &str, job: &str, level, you| PartyMember {
            name: name.into(),
            world: "Twintania".into(),
            job: Some(job.into()),
            level: Some(level),
            leader: you,
            you,
        };
        let character = member(self.character.name, PALADIN.name, PALADIN.level, true);
        Party { members: vec![character, member("Moss Example", "white mage", 48, false)] }
    }
}

fn currency_caps() -> CurrencyCaps {
    let caps = content::CURRENCIES.iter().map(|currency| (currency.id.into(), currency.cap));
    let name = "Allagan Tomestone of Heliometry".into();
    let weekly = WeeklyTomestones { id: "47".into(), name, earned: 0, limit: 450 };
    CurrencyCaps { caps: caps.collect(), weekly: Some(weekly) }
}

/// Each zone goes through the same round of weathers, from a start of its own.
fn forecast(GetWeather { zone_id, periods }: GetWeather) -> Forecast {
    let period = Timestamp::now().as_second() / GetWeather::PERIOD_SECONDS + i64::from(zone_id);
    let weather = WEATHER.iter().cycle().skip(period as usize % WEATHER.len());
    Forecast { weather: weather.take(periods.into()).map(|name| (*name).into()).collect() }
}
