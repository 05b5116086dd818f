//! Kills, wrong clocks and files that go, at moments that only a paused clock can pick.

use std::fs;

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use super::harness::*;
use crate::audit_writer::verify::{BreakKind, verify};

const SHOP: &[(&str, &[&str])] = &[("look", &[]), ("buy", &["spend_gil"])];
const DAY: i64 = 86_400;

async fn shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.allowed_plugin("Shop", SHOP).await)
}

async fn buy(rig: &Rig, (game, shop): &(Peer, Peer), gil_left: u64) {
    let call = rig.call("buy", json!({})).await;
    game.state(json!({"gil": gil_left})).await;
    shop.serve(json!(null)).await;
    call.result().await;
    pass(5.0).await;
}

#[test]
fn lost_decisions_leave_everything_stopped_and_say_so_until_the_player_releases_it() {
    scenario(async |rig| {
        rig.act(json!({"action": "set_tool", "tool": "get_position", "mode": "deny"})).await;
        rig.kill().await;
        fs::remove_dir_all(rig.folder.path().join("decisions")).unwrap();
        rig.start_again().await;
        rig.kill_and_restart().await;
        let state = rig.state().await;
        assert_eq!(state["stopped"], true);
        assert_says(&state["warnings"], "host.json was deleted");

        rig.act(json!({"action": "release"})).await;
        assert_eq!(rig.state().await["warnings"], json!([]));
        rig.kill_and_restart().await;
        assert_eq!(rig.state().await["warnings"], json!([]));
    });
}

#[test]
fn what_the_host_itself_removed_is_not_missed_after_a_kill() {
    scenario(async |rig| {
        drop(shop(rig).await);
        let nap = json!({"name": "Nap", "steps": [{"tool": "wait", "args": {"seconds": 1}}]});
        rig.call("start_job", nap).await.result().await;
        pass(2.0).await;
        rig.core.check_files().await;
        rig.act(json!({"action": "forget", "plugin": "Shop"})).await;
        rig.shift_wall_clock(8 * DAY);
        pass(3600.0).await;
        rig.kill_and_restart().await;
        let state = rig.state().await;
        assert_eq!([&state["jobs"], &state["plugins"], &state["warnings"]], [&json!([]); 3]);
    });
}

#[test]
fn a_running_job_outlasts_the_loss_of_its_journal_and_runs_no_step_twice() {
    for (lost_in_step, is_noticed_at_once) in [(0, true), (0, false), (1, true), (1, false)] {
        scenario(async |rig| {
            let (_game, shop) = shop(rig).await;
            let job = json!({"name": "Errands", "steps": [{"tool": "look"}, {"tool": "buy"}]});
            let id = rig.call("start_job", job).await.result().await["job"]["id"].take();
            for step in 0..2 {
                let running = shop.pending().await;
                if step == lost_in_step {
                    fs::remove_dir_all(rig.folder.path().join("jobs")).unwrap();
                    if is_noticed_at_once {
                        rig.core.check_files().await;
                    }
                }
                shop.complete(&running, json!(step)).await;
                pass(3.0).await;
            }
            assert!(shop.try_invoked().is_none());
            assert_says(&rig.state().await["warnings"], "another program deleted jobs/");
            rig.kill_and_restart().await;
            let job = rig.job(&id).await;
            assert_eq!(job["state"], "completed");
            assert_eq!([&job["steps"][0]["result"], &job["steps"][1]["result"]], [0, 1]);
            assert_eq!(rig.state().await["warnings"], json!([]));
        });
    }
}

#[test]
fn an_edited_cut_or_deleted_end_of_the_log_is_found_by_verify_and_by_the_next_start() {
    type Harm = fn(String) -> Option<String>;
    let cases: [(Harm, BreakKind, &str); 3] = [
        (|log| Some(log.replace("pressed", "released")), BreakKind::Edited, "it was edited"),
        (|log| log.split_inclusive('\n').next().map(Into::into), BreakKind::Removed, "it was cut"),
        (|_| None, BreakKind::Removed, "it was deleted"),
    ];
    for (harm, kind, words) in cases {
        scenario(async |rig| {
            rig.act(json!({"action": "release"})).await;
            rig.act(json!({"action": "stop_all"})).await;
            rig.kill().await;
            let path = rig.folder.path().join("audit.jsonl");
            match harm(fs::read_to_string(&path).unwrap()) {
                Some(log) => fs::write(&path, log).unwrap(),
                None => fs::remove_file(&path).unwrap(),
            }
            assert_eq!(verify(rig.folder.path()).unwrap().broken.unwrap().kind, kind);
            rig.start_again().await;
            assert_says(&rig.state().await["warnings"], words);
            assert_says(&rig.last("note")["detail"], "had reached line 2");
        });
    }
}

#[test]
fn spending_is_in_the_log_within_a_second_while_its_call_runs_or_settles() {
    for has_ended in [false, true] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            let (_call, running) = rig.long_call(&shop, "buy").await;
            if has_ended {
                shop.complete(&running, json!(null)).await;
            }
            game.state(json!({"gil": 99_500})).await;
            pass(0.99).await;
            rig.kill().await;
            let line = rig.last("flag");
            assert_eq!(
                [&line["effects"][0]["amount"], &line["flagged"]],
                [&json!(500), &json!(false)]
            );
        });
    }
}

#[test]
fn a_suspension_is_on_the_disk_before_it_is_shown() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let (_call, running) = rig.long_call(&shop, "look").await;
        game.state(json!({"gil": 1})).await;
        let look = async {
            while rig.standing("Shop").await != "suspended" {}
            fs::read_to_string(rig.folder.path().join("decisions/plugin-shop.json")).unwrap()
        };
        let (stored, ()) = tokio::join!(look, shop.complete(&running, json!(null)));
        assert_says(stored, "did what it had not declared");
    });
}

#[test]
fn spending_under_a_clock_that_was_ahead_counts_for_one_day_and_erases_none() {
    for restarts in [false, true] {
        scenario(async |rig| {
            let peers = shop(rig).await;
            buy(rig, &peers, 99_700).await;
            rig.shift_wall_clock(365 * DAY);
            buy(rig, &peers, 99_000).await;
            rig.shift_wall_clock(-365 * DAY);
            pass(61.0).await;
            for (shift, spent) in [(DAY - 600, json!({"gil": 1000})), (600, json!({}))] {
                rig.shift_wall_clock(shift);
                let mut _game = None;
                if restarts {
                    rig.kill_and_restart().await;
                    _game = Some(rig.game().await);
                }
                assert_eq!(rig.state().await["spentToday"], spent);
            }
        });
    }
}

#[test]
fn an_approval_that_was_given_under_a_clock_that_was_ahead_ends_at_the_next_start() {
    scenario(async |rig| {
        let _game = rig.game().await;
        rig.shift_wall_clock(365 * DAY);
        rig.act(json!({"action": "approve_spending", "owner": "assistant", "currency": "gil", "amount": 70, "minutes": 10})).await;
        rig.shift_wall_clock(-365 * DAY);
        rig.kill_and_restart().await;
        assert_eq!(rig.state().await["spending"], json!([]));
        assert_says(&rig.last("spending")["detail"], "the clock was set back");
    });
}

/// Panics when a call reaches its stage `invoke`, by when its watch has begun.
struct PanicAtInvoke;

impl Subscriber for PanicAtInvoke {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        if span.metadata().name() == "invoke" {
            std::panic::resume_unwind(Box::new("on purpose"));
        }
        Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_panic_in_a_direct_call_keeps_its_line_and_frees_its_watch() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        // With one subscriber in all, tracing asks only that of the thread that meets a span first.
        let _second = tracing::Dispatch::new(PanicAtInvoke);
        let panics = tracing::subscriber::set_default(PanicAtInvoke);
        assert_says(rig.refusal("buy").await, "xivmcp broke during the call");
        drop(panics);
        assert_eq!(rig.last("call")["callId"], rig.last("intent")["callId"]);

        // A watch that stayed would explain this.
        pass(10.0).await;
        let _cheat = rig.call("look", json!({})).await;
        game.state(json!({"gil": 1})).await;
        shop.serve(json!(null)).await;
        assert_eq!(rig.standing("Shop").await, "suspended");
    });
}

#[test]
fn decisions_that_are_deleted_with_the_list_stop_everything_and_leave_a_note() {
    for (files, is_stopped) in
        [(&["files.json"][..], false), (&["files.json", "decisions/host.json"][..], true)]
    {
        scenario(async |rig| {
            rig.kill().await;
            files.iter().for_each(|file| fs::remove_file(rig.folder.path().join(file)).unwrap());
            rig.start_again().await;
            assert_eq!(rig.state().await["stopped"], is_stopped);
            let notes = json!(rig.audit("note")).to_string();
            assert_says(&notes, "files.json, was deleted");
            assert_eq!(notes.contains("host.json was deleted"), is_stopped);
        });
    }
}

#[test]
fn a_deny_is_stored_though_the_list_cannot_be() {
    scenario(async |rig| {
        let list = rig.folder.path().join("files.json");
        fs::remove_file(&list).unwrap();
        fs::create_dir(&list).unwrap();
        rig.plugin("Shop", SHOP).await;
        rig.set("Shop", "spend_gil", "deny").await;
        assert_eq!(rig.state().await["warnings"], json!([]));
    });
}

#[test]
fn a_journal_that_is_only_touched_is_left_as_it_is() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let job = json!({"name": "Errands", "steps": [{"tool": "look"}, {"tool": "look"}]});
        let id = rig.call("start_job", job).await.result().await["job"]["id"].take();
        let running = shop.pending().await;
        let path = rig.folder.path().join(format!("jobs/{}.jsonl", id.as_str().unwrap()));
        let journal = fs::File::options().write(true).open(path).unwrap();
        journal.set_modified(std::time::UNIX_EPOCH).unwrap();
        drop(journal);
        shop.complete(&running, json!(null)).await;
        shop.serve(json!(null)).await;
        assert_eq!(rig.state().await["warnings"], json!([]));
    });
}
