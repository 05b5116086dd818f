//! The practice game's items, duties and quests, by name or id.

use xivmcp_messages::wire::lookup::{
    Duty, GatheringPlace, Ingredient, ItemFacts, MAX_MATCHES, Matches, Quest, Recipe, Searchable,
};

use super::World;
use crate::practice::content::{self, AreaKind, Item};

/// The share of its letters that a misspelt name must have right to be suggested.
const LEAST_SIMILARITY: f64 = 0.7;

pub fn duties() -> impl Iterator<Item = Duty> {
    content::AREAS.iter().filter_map(|area| match area.kind {
        AreaKind::Duty { level } => {
            Some(Duty { territory_id: area.id, name: area.name.into(), level })
        }
        _ => None,
    })
}

pub fn quests() -> [Quest; 3] {
    [
        (65_643, "Coming to Limsa Lominsa", 1, true, None),
        (65_781, "It's Probably Pirates", 15, false, Some(2)),
        (66_213, "Fire in the Gloom", 16, false, None),
    ]
    .map(|(id, name, level, complete, step)| Quest {
        id,
        name: name.into(),
        level,
        complete,
        step,
    })
}

impl World {
    pub(super) fn items(&self) -> impl Iterator<Item = ItemFacts> {
        content::ITEMS.iter().map(|item| {
            let recipes = content::RECIPES.iter().filter(|recipe| recipe.makes == item);
            ItemFacts {
                id: item.id.into(),
                name: item.name.into(),
                marketable: !item.precious,
                vendor_price: content::WARES.contains(item).then_some(item.price),
                vendor_pays: None,
                recipes: recipes.map(|recipe| self.recipe(recipe)).collect(),
                gathering: (*item == content::IRON_ORE).then(deposit).into_iter().collect(),
            }
        })
    }

    fn recipe(&self, recipe: &content::Recipe) -> Recipe {
        let ingredient = |&(item, count): &(&Item, u64)| Ingredient {
            id: item.id.into(),
            name: item.name.into(),
            count,
        };
        Recipe {
            id: recipe.id,
            job: recipe.job.name.into(),
            level: recipe.level,
            character_level: self.logged_in.then_some(recipe.job.level),
            yields: 1,
            ingredients: recipe.ingredients.iter().map(ingredient).collect(),
        }
    }
}

fn deposit() -> GatheringPlace {
    GatheringPlace {
        job: content::MINER.name.into(),
        level: 15,
        zone: content::MINE.place(),
        place: "Horizon's Edge".into(),
        position: Some(content::DEPOSIT),
        hours: Vec::new(),
    }
}

pub fn find<T: Searchable>(among: impl IntoIterator<Item = T>, search: &str) -> Matches<T> {
    let wanted = search_key(search);
    let is_match = |it: &T| it.id() == search.trim() || search_key(it.name()) == wanted;
    let (matches, others): (Vec<_>, Vec<_>) = among.into_iter().partition(is_match);
    let is_similar = |name: &&str| {
        let key = search_key(name);
        key.contains(&wanted) || strsim::normalized_levenshtein(&key, &wanted) >= LEAST_SIMILARITY
    };
    let suggested = if matches.is_empty() && !wanted.is_empty() { MAX_MATCHES } else { 0 };
    let similar = others.iter().map(T::name).filter(is_similar).take(suggested);
    Matches { matches, similar: similar.map(String::from).collect() }
}

/// A name's letters and digits in lower case, without an opening "the".
fn search_key(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_prefix("the ").unwrap_or(&name).chars().filter(|c| c.is_alphanumeric()).collect()
}
