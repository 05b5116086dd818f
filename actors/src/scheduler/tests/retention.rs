use jiff::Timestamp;
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::limits::{FINISHED_JOBS, FINISHED_JOBS_BYTES};

use crate::scheduler::retention::{FinishedJob, surplus};

/// Which go, by index, of jobs that ended a second apart, given as owner and bytes.
fn gone(jobs: &[(&str, usize)]) -> Vec<String> {
    let named = |(index, (owner, _)): (usize, &(&str, usize))| -> (JobId, Asker) {
        (index.to_string().as_str().into(), owner.parse().unwrap())
    };
    let names: Vec<_> = jobs.iter().enumerate().map(named).collect();
    let finished = (0..).zip(names.iter().zip(jobs)).map(|(second, ((id, owner), (_, bytes)))| {
        FinishedJob { id, owner, ended: Timestamp::constant(second, 0), bytes: *bytes as u64 }
    });
    surplus(finished, Timestamp::constant(10_000, 0)).iter().map(JobId::to_string).collect()
}

#[test]
fn past_the_number_a_flood_pushes_out_only_its_own_oldest() {
    let mut jobs = vec![("assistant", 100)];
    jobs.resize(FINISHED_JOBS, ("plugin:Flood", 100));
    assert!(gone(&jobs).is_empty());
    jobs.extend([("plugin:Flood", 100), ("assistant", 100)]);
    assert_eq!(gone(&jobs), ["1", "2"]);
}

#[test]
fn past_the_size_the_largest_owner_gives_way() {
    let quarter = FINISHED_JOBS_BYTES / 4;
    let mut jobs =
        vec![("assistant", quarter), ("plugin:Big", quarter), ("plugin:Big", 2 * quarter)];
    assert!(gone(&jobs).is_empty());
    jobs.push(("assistant", 1));
    assert_eq!(gone(&jobs), ["1"]);
}
