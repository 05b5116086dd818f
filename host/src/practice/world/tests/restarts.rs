//! What a restart keeps, and starting afresh.

use super::*;

#[test]
fn a_restart_keeps_what_the_server_has_and_finishes_the_walk() {
    let mut game = Game::new();
    game.start(json!({"deed": "spend", "gil": 500})).unwrap();
    game.start(json!({"deed": "go_to", "zone": "upper", "x": 20, "y": 21})).unwrap();
    let restored = World::restore(game.world.save(), Instant::now()).unwrap();
    game.settle();
    assert_eq!(restored.view(), game.world.view());
}

#[test]
fn a_restart_ends_an_imitated_plugins_work_and_its_condition() {
    let mut game = Game::new();
    let craft = json!({"gate": "Artisan.CraftItem", "args": [43, 3], "action": true});
    game.ask("CallGate", craft).unwrap();
    assert_eq!(game.pass(400), [json!({"conditions": ["crafting"]})]);
    let restored = World::restore(game.world.save(), Instant::now()).unwrap();
    assert!(restored.is_settled() && restored.view().conditions.is_empty());
}

#[test]
fn starting_afresh_is_a_forced_logout_after_which_what_is_gone_is_reported() {
    let mut game = Game::new();
    game.play(json!({"deed": "craft", "item": "Iron Ingot"}));
    let reports = game.by_hand(json!({"deed": "start_afresh"}));
    assert_eq!(reports[0], json!({"loggedIn": false, "disconnected": true}));
    let counts = ["5057", "5111", "4551"].map(|id| &reports[1]["items"][id]["count"]);
    assert_eq!(counts, [0, 12, 5]);
    assert_eq!(game.world.view(), Game::new().world.view());
}
