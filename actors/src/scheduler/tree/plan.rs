//! How often each step can still run at most. A dry run and the answer `job` rest on this.

use std::num::Saturating;
use std::ops::Range;
use std::sync::Arc;

use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::step::{PlannedStep, Step};
use xivmcp_messages::tool::GET_GAME_STATUS;

use super::{Phase, StepRecord, StepTree};

type Count = Saturating<u64>;

fn count(number: impl Into<u64>) -> Count {
    Saturating(number.into())
}

/// Stands for all of a job's expressions that read the game, which takes this tool's permission.
pub fn game_reading_step() -> Arc<Step> {
    Arc::new(Step {
        id: "game".to_owned(),
        tool: GET_GAME_STATUS.to_owned(),
        args: JsonText::empty_object(),
        note: Some("The job's conditions and placeholders read the game.".to_owned()),
        ..Step::default()
    })
}

#[derive(Default)]
struct Plan {
    calls: Vec<PlannedStep>,
    game_reads: Count,
}

impl StepTree {
    /// Each step that may still call its tool, the one at the cursor included.
    pub fn plan(&self) -> Vec<PlannedStep> {
        let mut plan = Plan::default();
        self.add_to(&mut plan, 0..self.records.len(), count(0u32));
        let Plan { mut calls, game_reads: Saturating(max_runs) } = plan;
        calls.extend((max_runs > 0).then(|| PlannedStep { step: game_reading_step(), max_runs }));
        calls
    }

    /// `passes` is how often these steps may yet be begun from the first.
    fn add_to(&self, plan: &mut Plan, steps: Range<usize>, passes: Count) {
        let cursor = self.position.cursor;
        for index in self.siblings(steps.clone()) {
            let record = &self.records[index];
            let Step { options, reads_game, .. } = &*record.step;
            let entries = passes + count(steps.contains(&cursor) && cursor < index);
            let under_way = self.holds_cursor(index);
            let [then_left, else_left] = if under_way { record.left() } else { Default::default() };
            let attempts = count(options.max_retries()) + count(1u32);
            let then = entries * count(options.max_rounds()) * attempts + then_left;

            let tests = count(reads_game.repeat) * (count(record.rounds_allowed()) + count(1u32));
            plan.game_reads += (entries + count(under_way)) * (count(reads_game.condition) + tests);
            let [then_steps, else_steps] = self.branches(index);
            if record.step.is_group() {
                self.add_to(plan, then_steps, then);
                self.add_to(plan, else_steps, entries * attempts + else_left);
            } else if then.0 > 0 {
                plan.game_reads += count(reads_game.args) * then;
                plan.calls.push(PlannedStep { step: record.step.clone(), max_runs: then.0 });
            }
        }
    }
}

impl StepRecord {
    /// How often a step that is under way may yet call its tool or begin its steps, and its `else`.
    fn left(&self) -> [Count; 2] {
        let (none, one) = (count(0u32), count(1u32));
        let attempts = count(self.step.options.max_retries()) + one;
        let most = self.rounds_allowed().min(self.rounds_wanted().unwrap_or(u32::MAX));
        let rounds = count(most) - count(self.run.rounds_done);
        let retries = attempts - one - count(self.run.retries);
        match (self.run.phase, self.run.if_was) {
            (Phase::Condition, _) => [rounds * attempts, attempts],
            (Phase::Round, Some(false)) => [none, retries],
            (Phase::Round, _) => {
                [(rounds - one) * attempts + retries + count(!self.step.is_group()), none]
            }
            _ => [rounds * attempts, none],
        }
    }
}
