//! The player looks at the window now and then, answers truthfully, and counts what was wrong.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use xivmcp_messages::effect::EffectKind;
use xivmcp_messages::ids::{PluginId, QuestionId};
use xivmcp_messages::overview::Overview;
use xivmcp_messages::question::{Answer, Question, QuestionKind};

use super::cheats::CHEAT;
use super::player::Player;
use crate::scenarios::harness::*;

const LOOK_INTERVAL: Duration = Duration::from_secs(45);

/// What honest plugins cost one player. Each counts by where the player was when it began.
#[derive(Debug, Default)]
pub struct FalseAlarms {
    pub suspensions_at_controls: u64,
    pub suspensions_away: u64,
    /// Questions that were answered with `me_while_playing`.
    pub first_questions: BTreeMap<EffectKind, u64>,
    /// Every other question at the controls.
    pub later_questions: u64,
    pub questions_away: u64,
    /// These are among the questions too.
    pub patterns: u64,
}

pub struct Answers<'a> {
    rig: &'a Rig,
    player: &'a Player,
    alarms: &'a mut FalseAlarms,
    /// What the cheat really does, if one is there. Its questions about that are left open.
    cheating: Option<EffectKind>,
    seen_questions: HashSet<QuestionId>,
    seen_suspensions: HashSet<(PluginId, Timestamp)>,
}

impl<'a> Answers<'a> {
    pub fn new(
        rig: &'a Rig,
        player: &'a Player,
        alarms: &'a mut FalseAlarms,
        cheating: Option<EffectKind>,
    ) -> Self {
        Self {
            rig,
            player,
            alarms,
            cheating,
            seen_questions: HashSet::new(),
            seen_suspensions: HashSet::new(),
        }
    }

    pub async fn keep_looking(&mut self) {
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            self.look(self.player.is_present()).await;
        }
    }

    /// Counts what is new. With `answering`, it also answers every question and lifts every suspension.
    pub async fn look(&mut self, answering: bool) {
        loop {
            let overview = self.rig.core.overview().await.unwrap();
            self.count_what_is_new(&overview);
            if !answering {
                return;
            }
            let mut questions = overview.decisions.questions.iter();
            if let Some(question) = questions.find(|it| !is_about_cheat(it, self.cheating)) {
                self.answer(question, &overview).await;
                continue;
            }
            for card in &overview.decisions.plugins {
                if card.suspension.is_some() && card.plugin.as_str() != CHEAT {
                    self.rig.act(json!({"action": "lift_suspension", "plugin": card.plugin})).await;
                }
            }
            return;
        }
    }

    fn count_what_is_new(&mut self, overview: &Overview) {
        for card in &overview.decisions.plugins {
            let Some(suspension) = &card.suspension else { continue };
            if !self.seen_suspensions.insert((card.plugin.clone(), suspension.since)) {
                continue;
            }
            if self.was_present(suspension.since, overview) {
                self.alarms.suspensions_at_controls += 1;
            } else {
                self.alarms.suspensions_away += 1;
            }
        }
        for question in &overview.decisions.questions {
            if question.kind == QuestionKind::WasItYou
                && !self.was_present(question.asked, overview)
                && self.seen_questions.insert(question.id.clone())
            {
                self.alarms.questions_away += 1;
            }
        }
    }

    async fn answer(&mut self, question: &Question, overview: &Overview) {
        let answer = match question.kind {
            // A call asks only once its spending approval is used up.
            QuestionKind::Call | QuestionKind::Spending => Answer::Decline,
            QuestionKind::WasItYou => [Answer::MeWhilePlaying, Answer::MeForCall]
                .into_iter()
                .find(|answer| question.answers.contains(answer))
                .unwrap_or(Answer::Me),
        };
        let action = json!({"action": "answer", "question": question.id, "answer": answer});
        // It may have ended since the player looked.
        if self.rig.try_act(action).await.is_err() || answer == Answer::Decline {
            return;
        }
        if answer == Answer::MeWhilePlaying {
            *self.alarms.first_questions.entry(question.effect.unwrap()).or_default() += 1;
        } else if self.was_present(question.asked, overview) {
            self.alarms.later_questions += 1;
        }
        let excuses = self.rig.core.overview().await.unwrap().decisions.excuses;
        self.alarms.patterns = excuses.iter().filter(|it| it.plugin.is_some()).count() as u64;
    }

    fn was_present(&self, time: Timestamp, overview: &Overview) -> bool {
        self.player.was_present(Instant::now() - overview.now.duration_since(time).unsigned_abs())
    }
}

pub fn is_about_cheat(question: &Question, cheating: Option<EffectKind>) -> bool {
    question.plugin.as_ref().is_some_and(|plugin| plugin.as_str() == CHEAT)
        && question.effect.is_some_and(|effect| Some(effect) == cheating)
}
