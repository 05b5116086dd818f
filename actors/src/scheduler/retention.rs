//! Which finished jobs are removed.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::limits::{FINISHED_JOBS, FINISHED_JOBS_BYTES};

use crate::clock;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub(super) struct FinishedJob<'a> {
    pub id: &'a JobId,
    pub owner: &'a Asker,
    pub ended: Timestamp,
    pub bytes: u64,
}

type Weight = fn(&FinishedJob<'_>) -> u64;

/// The jobs to remove: those past seven days. Then, while too much is kept, the oldest of the
/// owner who keeps the most, so that one owner's flood never pushes out another's jobs.
pub(super) fn surplus<'a>(
    jobs: impl Iterator<Item = FinishedJob<'a>>,
    now: Timestamp,
) -> Vec<JobId> {
    let (mut gone, mut kept): (Vec<_>, Vec<_>) =
        jobs.partition(|job| clock::after(job.ended, KEPT_FOR) < now);
    let bounds: [(Weight, usize); 2] =
        [(|_| 1, FINISHED_JOBS), (|job| job.bytes, FINISHED_JOBS_BYTES)];
    for (weight, bound) in bounds {
        while kept.iter().map(weight).sum::<u64>() > bound as u64 {
            let mut shares = HashMap::<_, u64>::new();
            for job in &kept {
                *shares.entry(job.owner).or_default() += weight(job);
            }
            let first_to_go = (0..kept.len())
                .max_by_key(|&at| (shares[kept[at].owner], std::cmp::Reverse(kept[at].ended)));
            gone.extend(first_to_go.map(|at| kept.swap_remove(at)));
        }
    }
    gone.into_iter().map(|job| job.id.clone()).collect()
}
