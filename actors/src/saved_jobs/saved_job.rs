//! One saved job: its definition, its inputs and its schedule.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use xivmcp_messages::job::JobRequest;
use xivmcp_messages::limits::{INPUTS_PER_SAVED_JOB, SAVED_JOB_BYTES, SAVED_JOB_NAME_CHARS};
use xivmcp_messages::saved_job::{SavedJobView, Schedule, ScheduleView};
use xivmcp_messages::tool::Args;
use xivmcp_messages::{Refusal, refuse, text};

use super::times;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SavedJob {
    pub(super) job: Arc<JobRequest>,
    pub(super) schedule: Option<Scheduled>,
    #[serde(skip)]
    shown: OnceLock<String>,
}

/// What the player granted.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Scheduled {
    pub when: Schedule,
    pub inputs: Args,
    pub character: String,
    pub character_name: String,
    pub since: Timestamp,
    /// Not run again when the clock is set back past it.
    pub last_due: Option<Timestamp>,
    #[serde(skip)]
    pub skipped: Option<String>,
}

impl Scheduled {
    pub fn next(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let next = |after| times::next(self.when, self.since, after, zone);
        let due = next(after)?;
        if Some(due) == self.last_due { next(due) } else { Some(due) }
    }
}

impl SavedJob {
    pub(super) fn new(job: JobRequest) -> Result<Self, Refusal> {
        let is_name =
            |name: &str| !name.is_empty() && text::line(name, SAVED_JOB_NAME_CHARS) == name;
        if !is_name(&job.name) || !job.inputs.keys().all(|input| is_name(input)) {
            refuse!(
                "The name of a saved job, or of an input, is one line of 1 to {SAVED_JOB_NAME_CHARS} characters."
            );
        }
        if job.inputs.len() > INPUTS_PER_SAVED_JOB {
            refuse!("A saved job has at most {INPUTS_PER_SAVED_JOB} inputs. Put some in one list.");
        }
        check_size(&job)?;
        Ok(Self { job: Arc::new(job), schedule: None, shown: OnceLock::new() })
    }

    fn shown(&self) -> &str {
        self.shown.get_or_init(|| hex::encode(&Sha256::digest(json!(self.job).to_string())[..16]))
    }

    pub(super) fn check_shown(&self, shown: &str) -> Result<(), Refusal> {
        if shown != self.shown() {
            refuse!("{} has changed since it was shown. Read its steps again.", self.title());
        }
        Ok(())
    }

    /// The job to start. An input matches in any letter case, as it does in an expression.
    pub(super) fn with_inputs(&self, given: Args) -> Result<JobRequest, Refusal> {
        let mut job = JobRequest::clone(&self.job);
        let names = || self.job.inputs.keys().map(String::as_str);
        for (name, value) in given {
            let loosely = || names().find(|known| known.to_lowercase() == name.to_lowercase());
            let Some(known) = names().find(|known| *known == name).or_else(loosely) else {
                let takes = names().map(text::quoted).reduce(|all, one| format!("{all}, {one}"));
                refuse!(
                    "{} has no input {}. It takes {}.",
                    self.title(),
                    text::quoted(&name),
                    takes.as_deref().unwrap_or("none")
                );
            };
            if !value.is_null() {
                job.inputs.insert(known.to_owned(), value);
            }
        }
        let missing = job.inputs.iter().filter(|(_, value)| value.is_null());
        let missing: Vec<_> = missing.map(|(name, _)| text::quoted(name)).collect();
        if !missing.is_empty() {
            refuse!("{} needs a value for these inputs: {}.", self.title(), missing.join(", "));
        }
        check_size(&job)?;
        Ok(job)
    }

    /// Starts a sentence.
    pub(super) fn title(&self) -> String {
        format!("The saved job {}", text::quoted(&self.job.name))
    }

    pub(super) fn view(&self, now: Timestamp, zone: &TimeZone) -> SavedJobView {
        let schedule = self.schedule.as_ref().map(|scheduled| ScheduleView {
            when: scheduled.when,
            inputs: scheduled.inputs.clone(),
            character_name: scheduled.character_name.clone(),
            next_run: scheduled.next(now, zone),
            skipped: scheduled.skipped.clone(),
        });
        SavedJobView { job: self.job.clone(), shown: self.shown().to_owned(), schedule }
    }
}

fn check_size(job: &JobRequest) -> Result<(), Refusal> {
    if json!(job).to_string().len() > SAVED_JOB_BYTES {
        let limit = text::size(SAVED_JOB_BYTES);
        refuse!("A saved job takes at most {limit} with its inputs. Use a loop, or split it up.");
    }
    Ok(())
}
