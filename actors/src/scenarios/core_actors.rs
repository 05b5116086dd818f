//! The death of each core actor, while a job runs.

use super::harness::*;
use crate::supervisor::CoreActor;

const TOOLS: &[(&str, &[&str])] = &[("look", &[]), ("fight", &["combat"])];

async fn panic(rig: &Rig, actor: CoreActor) {
    let wiring = &rig.core.tree.wiring;
    match actor {
        CoreActor::AuditWriter => wiring.audit.do_send(Panic),
        CoreActor::Observer => wiring.observer.do_send(Panic),
        CoreActor::ActingMutex => wiring.mutex.do_send(Panic),
        CoreActor::Gate => wiring.gate.do_send(Panic),
        CoreActor::Supervisor => wiring.supervisor.do_send(Panic),
        CoreActor::Scheduler => wiring.scheduler.do_send(Panic),
        CoreActor::SavedJobs => wiring.saved_jobs.do_send(Panic),
    }
    settle().await;
}

async fn actors_where(rig: &Rig, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
    let state = rig.state().await;
    let actors = state["actors"].as_array().unwrap().iter();
    actors.filter(|actor| wanted(actor)).map(|actor| actor["name"].clone()).collect()
}

async fn start_fights(plugin: &Peer) -> Value {
    let job = json!({"name": "Fights", "steps": [{"tool": "fight"}, {"tool": "fight"}]});
    plugin.ask("StartJob", job).await.unwrap()["job"]["id"].take()
}

#[test]
fn each_is_rebuilt_with_its_dependents_alone_and_every_peer_stays_connected() {
    let cases: [(CoreActor, &[&str], &str); 7] = [
        (CoreActor::AuditWriter, &["audit writer"], "running"),
        (CoreActor::Observer, &["observer", "gate"], "paused"),
        (CoreActor::ActingMutex, &["acting mutex"], "paused"),
        (CoreActor::Gate, &["gate"], "paused"),
        (CoreActor::Supervisor, &["supervisor", "Farm"], "paused"),
        (CoreActor::Scheduler, &["scheduler"], "paused"),
        (CoreActor::SavedJobs, &["saved jobs"], "running"),
    ];
    for (actor, rebuilt, job_state) in cases {
        scenario(async |rig| {
            let (game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
            let id = start_fights(&farm).await;
            let first = farm.pending().await;
            let registrations = rig.audit("registration").len();

            panic(rig, actor).await;
            let restarting = actors_where(rig, |it| it["state"] == "restarting").await;
            assert!(restarting.contains(&json!(rebuilt[0])), "{actor}: {restarting:?}");
            assert_eq!(farm.was_told_to_cancel(&first), job_state == "paused", "{actor}");
            if job_state == "paused" {
                farm.ask("FailCall", json!({"callId": first.id})).await.ok();
            }
            pass(1.0).await;
            assert_eq!(actors_where(rig, |it| it["restarts"] == 1).await, rebuilt);
            assert!(actors_where(rig, |it| it["state"] != "running").await.is_empty());
            assert!(!game.link.is_closed() && !farm.link.is_closed(), "{actor}");
            assert_says(&rig.state().await["warnings"], &format!("The {actor} panicked"));
            assert_says(&rig.audit("restart")[0]["detail"], &format!("The {actor} panicked"));
            assert_eq!(rig.state().await["jobs"][0]["state"], job_state, "{actor}");

            if job_state == "paused" {
                rig.act(json!({"action": "job", "id": id, "do": "resume"})).await;
                farm.serve(json!(1)).await;
            } else {
                farm.complete(&first, json!(1)).await;
            }
            farm.serve(json!(2)).await;
            assert_eq!(rig.state().await["jobs"][0]["state"], "completed", "{actor}");
            let ends = rig.audit("call").into_iter().filter(|line| line["callId"] == first.id);
            assert_eq!(ends.count(), 1, "{actor}");
            assert_eq!(rig.audit("registration").len(), registrations);

            // It checks as before.
            pass(2.0).await;
            let _cheat = rig.call("look", json!({})).await;
            game.state(json!({"gil": 1})).await;
            farm.serve(json!(1)).await;
            assert_eq!(rig.standing("Farm").await, "suspended", "{actor}");
        });
    }
}

#[test]
fn a_direct_call_goes_on_unless_what_checks_it_has_died() {
    for actor in enumset::EnumSet::<CoreActor>::all() {
        scenario(async |rig| {
            let (_game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
            let (call, running) = rig.long_call(&farm, "fight").await;
            panic(rig, actor).await;
            pass(1.0).await;
            if matches!(actor, CoreActor::AuditWriter | CoreActor::Scheduler | CoreActor::SavedJobs)
            {
                farm.complete(&running, json!(1)).await;
                call.result().await;
            } else {
                farm.ask("FailCall", json!({"callId": running.id})).await.ok();
                assert_says(call.error().await, "restarted during the call");
            }
        });
    }
}

#[test]
fn a_new_mutex_gives_no_turn_while_a_step_of_the_old_one_winds_down() {
    scenario_with(patient(), async |rig| {
        let (_game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
        start_fights(&farm).await;
        let step = farm.pending().await;
        panic(rig, CoreActor::ActingMutex).await;
        let _call = rig.call("fight", json!({})).await;
        pass(60.0).await;
        assert!(farm.try_invoked().is_none());
        farm.fail(&step, "Stopped.").await;
        farm.invoked();
    });
}

#[test]
fn a_new_gate_knows_what_was_registered_and_what_was_withdrawn() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", TOOLS).await;
        farm.ask("UnregisterTool", json!({"name": "fight"})).await.unwrap();
        farm.ask("DeclareDependencies", json!({"tools": [{"tool": "wait"}]})).await.unwrap();
        let before = farm.ask("GetStatus", json!({})).await.unwrap();
        panic(rig, CoreActor::Gate).await;
        assert_eq!(farm.ask("GetStatus", json!({})).await.unwrap(), before);
        assert!(rig.is_listed("look").await && !rig.is_listed("fight").await);
    });
}

#[test]
fn an_open_was_it_you_outlasts_the_gate_and_the_observer() {
    for actor in [CoreActor::Gate, CoreActor::Observer] {
        scenario_with(patient(), async |rig| {
            let (game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
            let _running = rig.long_call(&farm, "fight").await;
            game.state(json!({"gil": 1})).await;
            pass(1.0).await;
            panic(rig, actor).await;
            pass(1.0).await;
            rig.answer("not_me").await;
            assert_eq!(rig.standing("Farm").await, "suspended", "{actor}");
        });
    }
}

#[test]
fn a_core_actor_that_keeps_panicking_stops_the_host_with_the_reason() {
    scenario(async |rig| {
        for _ in 0..5 {
            panic(rig, CoreActor::Gate).await;
            pass(5.0).await;
        }
        assert_says(rig.core.failed().await, "The gate panicked, the fifth such fault");
    });
}

#[test]
fn the_warning_of_a_death_goes_after_five_minutes_without_another() {
    scenario(async |rig| {
        for _ in 0..2 {
            panic(rig, CoreActor::SavedJobs).await;
            pass(290.0).await;
            assert_says(&rig.state().await["warnings"], "is rebuilt");
        }
        pass(20.0).await;
        assert_eq!(rig.state().await["warnings"], json!([]));
    });
}
