use futures_util::FutureExt;
use xivmcp_messages::actor::acting_mutex::TurnStatus;
use xivmcp_messages::ids::{Asker, JobId};

use super::*;

struct TestMutex(Addr<ActingMutex>);

fn id(order: u64) -> JobId {
    format!("job-{order}").as_str().into()
}

impl TestMutex {
    fn step(&self, order: u64) -> Request<ActingMutex, TakeStepTurn> {
        let owner = Asker::Plugin("Farm".parse().unwrap());
        let job = JobInfo { id: id(order), name: "Mine ore".into(), owner, order };
        self.0.send(TakeStepTurn { job })
    }

    async fn direct(&self) -> Result<Turn, Refusal> {
        self.0.send(TakeDirectTurn {}).await.unwrap()
    }

    async fn status(&self) -> TurnStatus {
        self.0.send(InspectTurn {}).await.unwrap()
    }
}

fn check(test: impl AsyncFnOnce(TestMutex)) {
    System::new().block_on(async { test(TestMutex(ActingMutex::default().start())).await });
}

#[test]
fn a_direct_call_is_refused_naming_the_job_that_acts() {
    check(async |mutex| {
        let turn = mutex.step(1).await.unwrap().unwrap();
        let refusal = mutex.direct().await.unwrap_err().to_string();
        assert!(refusal.starts_with("The job job-1 is acting"), "{refusal}");
        assert!(refusal.ends_with(&text::attributed(&"Farm".parse().unwrap(), "\"Mine ore\"")));
        drop(turn);
        assert!(mutex.direct().await.is_ok());
    });
}

#[test]
fn direct_calls_share_the_turn_and_a_step_waits_for_the_last() {
    check(async |mutex| {
        let follow = mutex.direct().await.unwrap();
        let step = mutex.step(1);
        let stop = mutex.direct().await.unwrap();
        drop(follow);
        let one_left = TurnStatus { held_by: None, direct_calls: 1, waiting: vec![id(1)] };
        assert_eq!(mutex.status().await, one_left);
        drop(stop);
        let _turn = step.await.unwrap().unwrap();
        assert_eq!(mutex.status().await.held_by, Some(id(1)));
    });
}

#[test]
fn the_oldest_job_goes_first_whenever_it_asked() {
    check(async |mutex| {
        let turn = mutex.step(9).await.unwrap();
        let [third, first, second] = [3, 1, 2].map(|order| mutex.step(order));
        assert_eq!(mutex.status().await.waiting, [1, 2, 3].map(id));
        drop(turn);
        for (order, request) in (1..).zip([first, second, third]) {
            assert_eq!(mutex.status().await.held_by, Some(id(order)));
            request.await.unwrap().unwrap();
        }
        assert_eq!(mutex.status().await, TurnStatus::default());
    });
}

#[test]
fn a_job_that_stopped_waiting_is_passed_over() {
    check(async |mutex| {
        let turn = mutex.step(1).await.unwrap();
        let [leaves, stays] = [2, 3].map(|order| mutex.step(order));
        assert_eq!(mutex.status().await.waiting, [2, 3].map(id));
        drop(leaves);
        assert_eq!(mutex.status().await.waiting, [id(3)]);
        drop(turn);
        assert_eq!(mutex.status().await.held_by, Some(id(3)));
        assert!(stays.now_or_never().is_some());
    });
}

#[test]
fn a_turn_that_was_granted_and_never_collected_comes_back() {
    check(async |mutex| {
        let request = mutex.step(1);
        assert_eq!(mutex.status().await.held_by, Some(id(1)));
        drop(request);
        assert_eq!(mutex.status().await, TurnStatus::default());
    });
}
