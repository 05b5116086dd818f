//! The ledger, and the report and the daily caps that are made from it.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner, contextualize_config};
use xivmcp_messages::limits::RESULT_CHARS;
use xivmcp_messages::report::{Period, Report};

use super::harness::*;
use crate::ledger::Health;
use crate::stored_report;

const SHOP: &[(&str, &[&str])] = &[("shop_look", &[]), ("shop_buy", &["spend_gil"])];
const FIRST_FILE: &str = "ledger/000000000001.jsonl";

/// When every scenario begins.
fn start() -> Timestamp {
    "2030-01-01T00:00:00Z".parse().unwrap()
}

async fn report(rig: &Rig) -> Report {
    rig.core.report(start()).await.unwrap()
}

fn stored(rig: &Rig) -> Report {
    let until = rig.core.tree.wiring.env.clock.now();
    stored_report(rig.folder.path(), Period { since: start(), until }).unwrap()
}

/// What is counted for one `who`, or null.
fn share(report: &Value, who: &str) -> Value {
    let mut shares = report["by"].as_array().unwrap().iter();
    shares.find(|share| share["who"] == who).cloned().unwrap_or_default()
}

/// In whole seconds from the start.
fn not_linked(report: &Report) -> Vec<[i64; 2]> {
    let seconds = |time: Timestamp| time.duration_since(start()).as_secs();
    let periods = report.not_linked.iter().map(|it| [it.since, it.until].map(seconds));
    periods.filter(|[since, until]| since < until).collect()
}

/// A call of `shop_buy` that leaves this much gil.
async fn buy(rig: &Rig, game: &Peer, shop: &Peer, gil_left: u64) {
    let call = rig.call("shop_buy", json!({})).await;
    game.state(json!({"gil": gil_left})).await;
    shop.serve(json!(null)).await;
    call.result().await;
    pass(5.0).await;
}

#[test]
fn a_redraw_reads_the_files_only_when_the_ledger_has_grown() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        let redraw = async || rig.core.cached_report(start()).await.unwrap();
        buy(rig, &game, &shop, 99_900).await;
        let first = redraw().await;
        pass(1.0).await;
        assert_eq!(redraw().await.until, first.until);

        buy(rig, &game, &shop, 99_700).await;
        assert_eq!(json!(redraw().await)["spent"], json!({"gil": 300}));
    });
}

#[test]
fn each_change_is_counted_once_for_whoever_made_it_and_for_its_job() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        let job = json!({"name": "Errands", "steps": vec![json!({"tool": "shop_buy"}); 5]});
        let id = shop.ask("StartJob", job).await.unwrap()["job"]["id"].take();
        for step in 1..=5 {
            game.state(json!({"gil": 100_000 - 100 * step})).await;
            shop.serve(json!(null)).await;
        }
        pass(60.0).await;
        game.state(json!({
            "gil": 100_400, "currencies": {"28": {"name": "Poetics", "count": 760}},
            "items": {"5111": {"name": "Iron Ore", "count": 0}},
        }))
        .await;
        pass(60.0).await;

        let mut seen = json!(report(rig).await);
        assert_eq!(seen["spent"], json!({"gil": 500, "28": 40}));
        assert_eq!(seen["gained"], json!({"gil": 900}));
        assert_eq!(share(&seen, "plugin:Shop")["spent"], json!({"gil": 500}));
        assert_eq!(
            share(&seen, "unexplained")["items"],
            json!([{"id": 5111, "name": "Iron Ore", "change": -12}])
        );
        assert_eq!(
            seen["jobs"],
            json!([{"id": id, "name": "Errands", "state": "completed", "spent": {"gil": 500}, "gained": {}}])
        );

        let reply = rig.call("get_report", json!({})).await.result().await;
        assert_eq!(reply["by"], seen["by"]);
        assert_says(&reply["jobs"][0]["name"], "[From the third-party plugin Shop;");
        let last_minutes = rig.call("get_report", json!({"hours": 0.025})).await.result().await;
        assert_eq!(last_minutes["spent"], json!({"28": 40}));

        rig.core.shutdown().await;
        let offline = json!(stored(rig));
        seen["until"] = offline["until"].clone();
        seen["notLinked"] = offline["notLinked"].clone();
        assert_eq!(offline, seen);
    });
}

#[test]
fn a_jobs_cost_follows_the_ledger_which_is_read_for_it_only_once() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        let spent = async |rig: &Rig| {
            let costs = rig.core.job_costs(start()).await.unwrap();
            costs.jobs.values().flat_map(|job| job.in_words(&costs.currencies)).collect::<Vec<_>>()
        };
        rig.start_steps(&["shop_buy"; 3]).await;
        for step in 1..=3 {
            game.state(json!({"gil": 100_000 - 100 * step})).await;
            shop.serve(json!(null)).await;
            assert_eq!(spent(rig).await, [format!("Spent {} gil", 100 * step)]);
        }
        pass(60.0).await;
        rig.kill_and_restart().await;
        assert_eq!(spent(rig).await, ["Spent 300 gil"]);
        fs::remove_file(rig.folder.path().join(FIRST_FILE)).unwrap();
        assert_eq!(spent(rig).await, ["Spent 300 gil"]);
    });
}

#[test]
fn the_report_ends_with_what_needs_the_player_and_a_claimed_change_becomes_theirs() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        let thief = rig.enabled_plugin("Thief", &[("thief_look", &[])]).await;
        let _theft = rig.call("thief_look", json!({})).await;
        game.state(json!({"gil": 99_000, "playerInput": 0})).await;
        thief.serve(json!(null)).await;
        pass(60.0).await;
        let job = json!({"name": "Errands", "steps": [{"tool": "shop_buy"}]});
        shop.ask("StartJob", job).await.unwrap();
        shop.fail(&shop.pending().await, "Sold out.").await;
        pass(60.0).await;
        let _look = rig.call("shop_look", json!({})).await;
        game.state(json!({"playerInput": 1})).await;
        game.state(json!({"gil": 98_700})).await;
        shop.serve(json!(null)).await;
        pass(60.0).await;

        let needs = report(rig).await.needs_you;
        assert_eq!(needs.len(), 3, "{needs:?}");
        for (sentence, part) in needs.iter().zip(["Shop is held", "Thief is suspended", "Errands"])
        {
            assert_says(sentence, part);
        }
        assert_eq!(stored(rig).needs_you, needs);

        rig.answer("me").await;
        for report in [report(rig).await, stored(rig)].map(|report| json!(report)) {
            assert_eq!(report["spent"], json!({"gil": 1300}));
            assert_eq!(share(&report, "player")["spent"], json!({"gil": 300}));
        }
    });
}

#[test]
fn the_report_names_the_time_that_was_not_linked() {
    scenario(async |rig| {
        pass(100.0).await;
        let game = rig.game().await;
        pass(100.0).await;
        game.state(json!({"loggedIn": false})).await;
        let written = || fs::read(rig.folder.path().join(FIRST_FILE)).unwrap();
        let before = written();
        pass(800.0).await;
        assert_eq!(written(), before, "nothing is written while nobody is watched");
        game.state(json!({"loggedIn": true, "character": "alice", "gil": 5})).await;
        pass(2030.0).await;
        rig.kill().await;
        pass(970.0).await;
        let expected = [[0, 100], [200, 1000], [3000, 4000]];
        assert_eq!(not_linked(&stored(rig)), expected);
        rig.start_again().await;
        let report = report(rig).await;
        assert_eq!(not_linked(&report), expected);
        let gil: Vec<_> = report.gil[0].points.iter().map(|(_, gil)| *gil).collect();
        assert_eq!(gil, [Some(100_000), None, Some(5), None]);
    });
}

#[test]
fn a_report_that_is_too_long_for_a_result_says_what_it_left_out() {
    scenario(async |rig| {
        let game = rig.game().await;
        let item = |id: u64| (id.to_string(), json!({"name": "x".repeat(90), "count": id}));
        game.state(json!({"gil": 1, "items": (1..=900).map(item).collect::<Value>()})).await;
        pass(5.0).await;
        let reply = rig.call("get_report", json!({})).await.reply().await;
        assert!(reply.text.chars().count() < RESULT_CHARS);
        assert_eq!(reply.structured["spent"], json!({"gil": 99_999}));
        assert_eq!(reply.structured["leftOut"], json!(["700 items"]));
        assert_eq!(reply.structured["by"][0]["items"][0]["change"], 900);
    });
}

#[test]
fn a_plugins_job_reads_the_limits_and_the_report_but_no_other_job() {
    scenario(async |rig| {
        let (_game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        rig.act(json!({"action": "set_limits", "gilFloor": 500})).await;
        let secret = json!({"name": "Secret", "steps": [{"tool": "get_limits"}]});
        rig.call("start_job", secret).await.result().await;
        let job =
            json!({"name": "Look", "steps": [{"tool": "get_limits"}, {"tool": "get_report"}]});
        let id = shop.ask("StartJob", job).await.unwrap()["job"]["id"].take();
        let steps = shop.ask("GetJob", json!({"id": id})).await.unwrap()["job"]["steps"].take();
        assert_eq!(steps[0]["result"]["limits"]["gilFloor"], 500);
        let jobs = steps[1]["result"]["jobs"].as_array().unwrap();
        assert_eq!(jobs.iter().map(|job| &job["id"]).collect::<Vec<_>>(), [&id]);
    });
}

#[test]
fn a_protected_item_is_not_sold_and_nobody_is_asked() {
    scenario(async |rig| {
        let _game = rig.game().await;
        rig.act(json!({"action": "set_limits", "protectedItems": [5111]})).await;
        for item in ["iron", "5111"] {
            let call = rig.call("sell_item", json!({"retainer": "Pipin", "item": item})).await;
            assert_says(call.error().await, "Iron Ore is a protected item");
        }
    });
}

#[test]
fn a_cap_survives_a_kill_until_the_spending_is_a_day_old() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        rig.act(json!({"action": "set_limits", "dailyCaps": {"gil": 1000}})).await;
        buy(rig, &game, &shop, 99_000).await;
        rig.kill_and_restart().await;
        let (game, shop) = (rig.game().await, rig.plugin("Shop", SHOP).await);
        assert_eq!(rig.state().await["spentToday"], json!({"gil": 1000}));
        assert_says(rig.refusal("shop_buy").await, "cap of 1,000 gil");
        rig.shift_wall_clock(24 * 3600);
        buy(rig, &game, &shop, 99_900).await;
    });
}

#[test]
fn no_damage_to_the_ledger_lifts_a_cap() {
    fn edit(path: &Path, edit: impl Fn(&str) -> String) {
        fs::write(path, edit(&fs::read_to_string(path).unwrap())).unwrap();
    }
    let damages: [fn(&Path); 7] = [
        |folder| edit(&folder.join(FIRST_FILE), |text| text.replace("-1000", "-1")),
        |folder| edit(&folder.join(FIRST_FILE), |text| text[..text.find("-1000").unwrap()].into()),
        |folder| edit(&folder.join(FIRST_FILE), |_| String::new()),
        |folder| edit(&folder.join("ledger.json"), |_| "{}".into()),
        |folder| fs::remove_file(folder.join("ledger.json")).unwrap(),
        |folder| fs::remove_dir_all(folder.join("ledger")).unwrap(),
        |folder| {
            fs::remove_dir_all(folder.join("ledger")).unwrap();
            fs::remove_file(folder.join("ledger.json")).unwrap();
        },
    ];
    for damage in damages {
        scenario(async |rig| {
            let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
            rig.act(json!({"action": "set_limits", "dailyCaps": {"gil": 1000}})).await;
            buy(rig, &game, &shop, 99_000).await;
            rig.kill().await;
            damage(rig.folder.path());
            rig.start_again().await;

            // A further restart neither forgets the damage nor makes it newer.
            rig.shift_wall_clock(23 * 3600);
            rig.kill_and_restart().await;
            let (game, shop) = (rig.game().await, rig.plugin("Shop", SHOP).await);
            assert_says(rig.refusal("shop_buy").await, "ledger");
            assert_says(&rig.state().await["warnings"], "The ledger has a gap");
            assert_says(report(rig).await.warnings.concat(), "The ledger has a gap");
            assert!(Health::check(rig.folder.path()).unwrap().damage.is_some());
            rig.shift_wall_clock(3601);
            buy(rig, &game, &shop, 99_900).await;
        });
    }
}

#[test]
fn a_ledger_that_is_deleted_under_the_host_goes_on_and_shows_the_gap() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", SHOP).await);
        buy(rig, &game, &shop, 99_000).await;
        fs::remove_dir_all(rig.folder.path().join("ledger")).unwrap();
        buy(rig, &game, &shop, 98_900).await;
        assert_eq!(rig.state().await["spentToday"], json!({"gil": 1100}));
        assert_says(&rig.state().await["warnings"], "another program cut or deleted");
        let report = json!(report(rig).await);
        assert_eq!(report["spent"], json!({"gil": 100}));
        assert_says(&report["warnings"], "lines are missing");
    });
}

/// Gil, Poetics and Iron Ore.
type Counts = [i64; 3];

#[derive(Debug, Clone)]
enum Happening {
    /// The character now has these, during a call or not.
    Change {
        counts: Counts,
        in_call: bool,
    },
    Pass(u8),
    LogOut,
    LogIn {
        character: &'static str,
        counts: Counts,
    },
    Relink,
    Kill,
    Stop,
    ObserverPanics,
}

fn any_happening() -> impl Strategy<Value = Happening> {
    let counts = || prop::array::uniform3(0..1000i64);
    let character = prop::sample::select(&["alice", "bob"][..]);
    prop_oneof![
        12 => (counts(), any::<bool>())
            .prop_map(|(counts, in_call)| Happening::Change { counts, in_call }),
        2 => any::<u8>().prop_map(Happening::Pass),
        1 => Just(Happening::LogOut),
        4 => (character, counts())
            .prop_map(|(character, counts)| Happening::LogIn { character, counts }),
        1 => Just(Happening::Relink),
        1 => Just(Happening::Kill),
        1 => Just(Happening::Stop),
        1 => Just(Happening::ObserverPanics),
    ]
}

fn state_with([gil, poetics, ore]: Counts) -> Value {
    json!({
        "gil": gil, "currencies": {"28": {"name": "Poetics", "count": poetics}},
        "items": {"5111": {"name": "Iron Ore", "count": ore}},
    })
}

/// Plays them, and gives how each count differs over the time that was watched.
async fn play(rig: &mut Rig, happenings: Vec<Happening>) -> Counts {
    const TOOLS: &[(&str, &[&str])] = &[("shop_trade", &["spend_gil", "spend_currency", "login"])];
    let linked = Some(("alice", [100_000, 800, 12]));
    let mut game = rig.game().await;
    let mut shop = rig.allowed_plugin("Shop", TOOLS).await;
    let mut playing = linked;
    let mut difference = [0; 3];
    for happening in happenings {
        match (happening, &mut playing) {
            (Happening::Change { counts, in_call }, Some((_, before))) => {
                let call =
                    if in_call { Some(rig.call("shop_trade", json!({})).await) } else { None };
                game.state(state_with(counts)).await;
                if let Some(call) = call {
                    shop.serve(json!(null)).await;
                    call.result().await;
                }
                (0..3).for_each(|index| difference[index] += counts[index] - before[index]);
                *before = counts;
                // What was seen is stored within a second.
                pass(1.0).await;
            }
            (Happening::Change { counts, .. }, None) => game.state(state_with(counts)).await,
            (Happening::Pass(seconds), _) => pass(seconds.into()).await,
            (Happening::LogOut, _) => {
                game.state(json!({"loggedIn": false})).await;
                playing = None;
            }
            (Happening::LogIn { character, .. }, Some((current, _))) if character == *current => {}
            (Happening::LogIn { character, counts }, _) => {
                let mut state = state_with(counts);
                state["loggedIn"] = true.into();
                state["character"] = character.into();
                game.state(state).await;
                playing = Some((character, counts));
            }
            (Happening::Relink, _) => {
                game.disconnect().await;
                game = rig.game().await;
                playing = linked;
            }
            (ending @ (Happening::Kill | Happening::Stop), _) => {
                if matches!(ending, Happening::Stop) {
                    rig.core.shutdown().await;
                }
                rig.kill_and_restart().await;
                game = rig.game().await;
                shop = rig.plugin("Shop", TOOLS).await;
                playing = linked;
            }
            (Happening::ObserverPanics, _) => {
                rig.core.tree.wiring.observer.do_send(Panic);
                pass(301.0).await;
                shop.disconnect().await;
                shop = rig.plugin("Shop", TOOLS).await;
            }
        }
    }
    difference
}

/// Gained less spent, of a report or a share.
fn net(totals: &Value, currency: &str) -> i64 {
    let amount = |side: &str| totals[side][currency].as_i64().unwrap_or(0);
    amount("gained") - amount("spent")
}

#[test]
fn the_totals_equal_the_games_own_difference_over_the_linked_time() {
    let config = contextualize_config(ProptestConfig {
        cases: 16,
        rng_seed: RngSeed::Fixed(15),
        max_shrink_iters: 50,
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let with_calls = Cell::new(0);
    let happenings = prop::collection::vec(any_happening(), 0..40);
    let outcome = TestRunner::new(config).run(&happenings, |happenings| {
        scenario(async |rig| {
            let [gil, poetics, ore] = play(rig, happenings).await;
            let live = report(rig).await;
            rig.kill().await;
            for report in [json!(live), json!(stored(rig))] {
                let shares = report["by"].as_array().unwrap();
                for (currency, difference) in [("gil", gil), ("28", poetics)] {
                    assert_eq!(net(&report, currency), difference);
                    assert_eq!(shares.iter().map(|it| net(it, currency)).sum::<i64>(), difference);
                }
                let items = shares.iter().filter_map(|it| it["items"][0]["change"].as_i64());
                assert_eq!(items.sum::<i64>(), ore);
                assert_eq!(report["warnings"], json!([]));
            }
            let had_calls = !share(&json!(live), "plugin:Shop").is_null();
            with_calls.update(|count| count + u32::from(had_calls));
        });
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(with_calls.get() >= 8, "only {with_calls:?} cases had a call, which proves little");
}
