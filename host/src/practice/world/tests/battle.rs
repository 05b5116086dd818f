//! Crafting, fighting and duties.

use super::*;

fn enter(duty: &str) -> Value {
    json!({"deed": "enter_duty", "duty": duty})
}

#[test]
fn each_craft_uses_its_materials_late_and_while_crafting_is_reported() {
    let made = |ore, shards, ingots| {
        json!({
            "2": {"name": "Fire Shard", "count": shards},
            "5057": {"name": "Iron Ingot", "count": ingots},
            "5111": {"name": "Iron Ore", "count": ore},
        })
    };
    let reports = Game::new().play(json!({"deed": "craft", "item": "iron ingot", "quantity": 2}));
    let expected = json!([
        {"conditions": ["crafting"]},
        {"items": made(9, 49, 1), "freeSlots": 136},
        {"items": made(6, 48, 2)},
        {"conditions": []},
    ]);
    assert_eq!(json!(reports), expected);
}

#[test]
fn a_craft_needs_its_materials_keeps_the_character_in_place_and_can_be_stopped() {
    let mut game = Game::new();
    let craft = |item, quantity| json!({"deed": "craft", "item": item, "quantity": quantity});
    assert!(
        game.refusal(craft("Iron Ingot", 5))
            .contains("takes 15 Iron Ore, and the character has 12")
    );
    assert!(game.refusal(craft("Iron Ingot", u64::MAX)).contains("1 to 99"));
    assert!(game.refusal(craft("Potion", 1)).contains("Use one of: Iron Ingot"));
    game.start(craft("Iron Ingot", 4)).unwrap();
    game.pass(250);
    assert!(game.refusal(json!({"deed": "teleport", "zone": "140"})).contains("is crafting"));
    game.play(json!({"deed": "stop"}));
    assert_eq!(game.world.view().items["5057"].count, 1);
}

#[test]
fn a_fight_uses_a_potion_in_combat_and_its_loot_comes_afterwards() {
    let mut game = Game::new();
    assert!(game.refusal(json!({"deed": "fight"})).contains("has no enemy"));
    game.play(json!({"deed": "go_to", "zone": "Thanalan"}));
    let expected = json!([
        {"conditions": ["combat"]},
        {"items": {"4551": {"name": "Potion", "count": 4, "consumable": true}}},
        {"conditions": []},
        {"items": {"2": {"name": "Fire Shard", "count": 51}}},
    ]);
    assert_eq!(json!(game.play(json!({"deed": "fight"}))), expected);
}

#[test]
fn a_duty_is_a_zone_with_one_boss_and_is_left_to_where_it_was_entered() {
    let mut game = Game::new();
    game.play(json!({"deed": "walk_to", "name": "Merchant"}));
    let reports = game.play(enter("tam-tara deepcroft"));
    assert_eq!(reports[0], json!({"conditions": ["duty", "loading"]}));
    assert_eq!(
        json!([reports[1]["zone"]["id"], reports[1]["conditions"]]),
        json!([1037, ["duty"]])
    );
    assert_eq!(game.ask("GetDuty", json!({})).unwrap()["duty"]["level"], 16);

    let loot = game.play(json!({"deed": "fight"})).pop().unwrap();
    assert_eq!(json!([loot["gil"], loot["currencies"]["28"]["count"]]), json!([101_000, 820]));
    assert!(game.refusal(json!({"deed": "fight"})).contains("is beaten"));

    game.play(json!({"deed": "log_out"}));
    game.play(json!({"deed": "log_in"}));
    let back = game.play(json!({"deed": "leave_duty"})).pop().unwrap();
    assert_eq!(
        json!([back["zone"]["id"], back["position"]["x"], back["conditions"]]),
        json!([129, 7.9, []])
    );
}

#[test]
fn no_other_way_leads_into_or_out_of_a_duty() {
    let mut game = Game::new();
    assert!(game.refusal(json!({"deed": "go_to", "zone": "Sastasha"})).contains("is a duty"));
    assert!(game.refusal(json!({"deed": "leave_duty"})).contains("in no duty"));
    assert!(game.refusal(enter("Limsa")).contains("Use one of: Sastasha"));
    game.ask("SetFlag", json!({"zoneId": 140, "position": content::DEPOSIT})).unwrap();
    game.play(enter("1036"));
    for deed in [
        json!({"deed": "teleport", "zone": "140"}),
        json!({"deed": "go_to", "zone": "140"}),
        json!({"deed": "walk_to_flag"}),
        json!({"deed": "craft", "item": "Iron Ingot"}),
        json!({"deed": "set_condition", "condition": "duty", "on": false}),
        enter("Copperbell Mines"),
    ] {
        assert!(game.refusal(deed).contains("is in Sastasha"));
    }
}
