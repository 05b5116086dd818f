//! Stands in for a player who agrees to everything.

use xivmcp_actors::Core;
use xivmcp_messages::overview::PluginState;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::question::{Answer, QuestionKind};

/// Ends only when the host does.
pub async fn answer_questions(core: &Core) {
    let mut changes = core.changes();
    loop {
        let questions = core.overview().await.map(|it| it.decisions.questions).unwrap_or_default();
        for question in questions {
            // What was undeclared is in the audit log either way, and this answer stops nothing.
            let answer =
                if question.kind == QuestionKind::WasItYou { Answer::Me } else { Answer::Once };
            act(core, Action::Answer { question: question.id.clone(), answer }).await;
        }
        if changes.changed().await.is_err() {
            return;
        }
    }
}

/// Enables all that is registered and lifts each suspension, so that one fault hides no other.
pub async fn let_plugins_run(core: &Core) {
    for card in core.overview().await.map(|it| it.decisions.plugins).unwrap_or_default() {
        if card.state == PluginState::Suspended {
            let plugin = card.plugin.clone();
            act(core, Action::LiftSuspension { plugin, resume_jobs: false }).await;
        }
        if !card.additions.is_empty() || card.state == PluginState::Undecided {
            act(core, Action::Enable { plugin: card.plugin, shown: card.shown }).await;
        }
    }
}

/// It is refused only if what it answers has gone meanwhile.
pub async fn act(core: &Core, action: Action) {
    if let Err(refusal) = core.act(action, Surface::Game).await {
        tracing::debug!(%refusal, "an action of the check was refused");
    }
}
