//! The steps of a job's view, cut to fit one message.

use std::ops::Range;

use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::{Controller, StepView};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::limits::{RESULT_BYTES, RESULT_CHARS};
use xivmcp_messages::step::{RepeatKind, StepOptions};
use xivmcp_messages::text;

use super::Viewed;
use crate::scheduler::tree::StepRecord;

/// How many bytes of results and arguments a view holds in all, so that it fits one message.
const BUDGET_BYTES: usize = 2 * RESULT_BYTES;
const LEFT_OUT: &str = "[left out: the job is too large to show whole]";

impl Viewed<'_> {
    /// The job's steps, and its `finally`.
    pub(super) fn all_steps(self) -> [Vec<StepView>; 2] {
        let tree = &self.job.tree;
        let mut views = self.flat(0..tree.records().len()).into_iter();
        [tree.main(), tree.finally()].map(|range| self.nested(range, &mut views))
    }

    pub(super) fn one_step(self, index: usize) -> StepView {
        let [_, otherwise] = self.job.tree.branches(index);
        let range = index..otherwise.end;
        self.nested(range.clone(), &mut self.flat(range).into_iter()).pop().unwrap_or_default()
    }

    /// Puts views that come in the order of the tree into their groups.
    fn nested(
        self,
        range: Range<usize>,
        views: &mut impl Iterator<Item = StepView>,
    ) -> Vec<StepView> {
        let mut nested = Vec::new();
        for index in self.job.tree.siblings(range) {
            let view = views.next().unwrap_or_default();
            let [steps, otherwise] = self.job.tree.branches(index).map(|it| self.nested(it, views));
            nested.push(StepView { steps, otherwise, ..view });
        }
        nested
    }

    fn flat(self, range: Range<usize>) -> Vec<StepView> {
        // Where the budget is short, results come before arguments, and later results before earlier ones.
        let mut budget = ViewBudget { bytes: BUDGET_BYTES, viewed: self };
        let mut views: Vec<_> = range.clone().rev().map(|it| budget.outcome(it)).collect();
        views.reverse();
        let author = self.author().filter(|_| *self.viewer == Controller::Assistant);
        for (view, record) in views.iter_mut().zip(&self.job.tree.records()[range]) {
            let step = &record.step;
            view.id = self.id_of(record);
            view.note = step.note.as_ref().map(|note| budget.words(author, note));
            view.options = budget.options(&step.options, author);
            if !step.is_group() {
                view.args = budget.written(&step.args, author);
            }
        }
        views
    }
}

/// How many more bytes of results and arguments fit a view.
struct ViewBudget<'a> {
    bytes: usize,
    viewed: Viewed<'a>,
}

impl ViewBudget<'_> {
    /// A step without what its author wrote.
    fn outcome(&mut self, index: usize) -> StepView {
        let viewed = self.viewed;
        let record @ StepRecord { step, run, .. } = &viewed.job.tree.records()[index];
        let error = run.error.as_ref().map(|it| self.words(it.by.as_ref(), viewed.text_of(it)));
        let result = run.result.as_ref().map(|it| self.value(&it.json)).transpose();
        StepView {
            name: viewed.job.tree.name(index),
            tool: step.tool.clone(),
            state: viewed.state_of(index),
            cut: result.is_err(),
            result: result.map_or_else(|text| JsonText::of(&text), Option::unwrap_or_default),
            error,
            attempts: run.attempts,
            plugin: run.result.as_ref().and_then(|result| result.by.clone()),
            outcome_unknown: run.outcome_unknown,
            call_id: run.call.clone(),
            flagged: run.flagged.clone(),
            ended_early: run.ended_early,
            if_was: run.if_was,
            round: record.round(),
            ..StepView::default()
        }
    }

    fn options(&mut self, options: &StepOptions, author: Option<&PluginId>) -> StepOptions {
        let mut options = options.clone();
        options.condition = options.condition.map(|condition| self.words(author, &condition));
        match options.repeat.as_mut().map(|repeat| &mut repeat.kind) {
            Some(RepeatKind::While(test) | RepeatKind::Until(test)) => {
                *test = self.words(author, test)
            }
            Some(RepeatKind::ForEach(list)) => *list = self.written(list, author),
            Some(RepeatKind::Times(_)) | None => {}
        }
        options
    }

    /// JSON that the job's author wrote. To carry a plugin's mark it has to be text.
    fn written(&mut self, json: &JsonText, author: Option<&PluginId>) -> JsonText {
        match author {
            Some(_) => JsonText::of(&self.words(author, json.as_str())),
            None => self.value(json).unwrap_or_else(|text| JsonText::of(&text)),
        }
    }

    fn is_for_assistant(&self) -> bool {
        *self.viewed.viewer == Controller::Assistant
    }

    fn take(&mut self, text: &str) -> bool {
        let shown = text::cut(text, RESULT_CHARS).filter(|_| self.is_for_assistant());
        self.bytes.checked_sub(shown.unwrap_or(text).len()).map(|left| self.bytes = left).is_some()
    }

    /// The value, or else the text that stands for it.
    fn value(&mut self, json: &JsonText) -> Result<JsonText, String> {
        if !self.take(json.as_str()) {
            return Err(LEFT_OUT.to_owned());
        }
        let may_be_cut = self.is_for_assistant() && json.bytes() > RESULT_CHARS;
        let whole = may_be_cut.then(|| json.unquoted());
        match whole.as_deref().and_then(|whole| text::cut(whole, RESULT_CHARS)) {
            Some(start) => Err(start.to_owned()),
            None => Ok(json.clone()),
        }
    }

    fn words(&mut self, by: Option<&PluginId>, words: &str) -> String {
        let words = text::shorten(words, RESULT_CHARS);
        if self.take(&words) { self.viewed.attributed(by, &words) } else { LEFT_OUT.to_owned() }
    }
}
