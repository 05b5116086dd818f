//! Handles an event. Player actions go to the core, which decides whether they are allowed.

use futures_util::future::join_all;
use xivmcp_messages::job::JobControl;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{Label, Reply, Tone};
use xivmcp_messages::wire::abilities::{OpenInstaller, OpenSettings};
use xivmcp_messages::wire::game::GameRequest;
use xivmcp_messages::{Refusal, refusal};

use super::event::{CopySource, Event};
use super::parts::label;
use super::tabs::limits::LimitEdit;
use super::tabs::practice_forms::PracticeForm;
use super::tabs::{grants, practice, saved_jobs};
use super::view::{Field, Form, TabId, View, ViewChange};
use super::{Window, overlay};
use crate::connect::App;
use crate::practice::{Doer, Practice, PracticeAction};

/// Handles one event, which may change the view and the reply.
pub struct EventHandler<'a> {
    pub window: &'a Window,
    pub surface: Surface,
    pub view: &'a mut View,
    pub reply: &'a mut Reply,
}

impl EventHandler<'_> {
    pub async fn handle(mut self, event: &str, value: &str) -> Result<(), Refusal> {
        match Event::read(event)? {
            Event::View(change) => self.change_view(change),
            Event::Type(field) => self.view.set(field, value),
            Event::Open(tab) => {
                self.change_view(ViewChange::ToTab(tab));
                self.reply.open = true;
            }
            Event::HideOverlay => {
                self.view.apply(overlay::hide(&self.window.core.overview().await?))
            }
            Event::Act(action) => self.act(action).await?,
            Event::PauseJobs => self.pause_jobs().await?,
            Event::GiveSpending { owner, tools } => {
                let terms = grants::terms(self.view, tools)?;
                self.act(Action::ApproveSpending { owner, terms }).await?;
            }
            Event::EditLimits(edit) => self.edit_limits(&edit).await?,
            Event::TypeJobInput(name) => self.view.set_job_input(name, value),
            Event::SubmitSavedJob(form) => {
                let all = self.window.core.overview().await?.saved_jobs;
                self.act(form.action(&all, self.view)?).await?;
                self.view.apply(ViewChange::Form(None));
            }
            Event::Command(words) => self.chat_command(&words).await,
            Event::Copy(source) => self.copy(source).await?,
            Event::SetUp(id) if self.window.apps.is_for_another_host(app(&id)?).await => {
                self.view.form = Some(Form::ReplaceSetup(id));
            }
            Event::SetUp(id) | Event::ReplaceSetup(id) => self.set_up(app(&id)?).await?,
            Event::RenewToken => self.renew_token().await?,
            Event::OpenInstaller { name, to } => {
                self.open_in_game(&OpenInstaller { name, to }).await?
            }
            Event::OpenSettings => self.open_in_game(&OpenSettings {}).await?,
            Event::Practice(action) => self.practice()?.act(action, Doer::Player)?,
            Event::SubmitPractice(form) => {
                let game = self.practice()?;
                game.act(form.action(self.view, &game.view())?, Doer::Player)?;
                if form == PracticeForm::Say {
                    self.view.set(Field::Chat, "");
                }
            }
            Event::StartAfresh => {
                self.practice()?.act(PracticeAction::StartAfresh, Doer::Player)?;
                self.view.form = None;
                self.reply.toast = success("The world has started afresh.");
            }
            Event::StartSampleJob => {
                self.practice()?.start_sample_job().await?;
                self.change_view(ViewChange::ToTab(TabId::Jobs));
            }
            Event::Call { tool, arguments } => self.call_tool(tool, &arguments)?,
            Event::CallTyped => {
                let overview = self.window.core.overview().await?;
                let (tool, arguments) = practice::typed_call(&overview, self.view);
                self.call_tool(tool, &arguments)?;
            }
        }
        Ok(())
    }

    fn change_view(&mut self, change: ViewChange) {
        self.reply.rewind = change.scrolls_to_top();
        // A notification or a question sends these, perhaps while the window is closed.
        self.reply.open = matches!(
            change,
            ViewChange::ToPlugin(_) | ViewChange::ToWaiting | ViewChange::ToTab(TabId::Limits)
        );
        self.view.apply(change);
    }

    async fn act(&mut self, action: Action) -> Result<(), Refusal> {
        self.window.core.act(action.clone(), self.surface).await?;
        match action {
            // One can also be answered on a card, while another is on screen.
            Action::Answer { question, .. } if self.view.question.as_ref() == Some(&question) => {
                self.view.question = None;
            }
            Action::Forget { .. } | Action::ApproveSpending { .. } => self.view.form = None,
            _ => {}
        }
        Ok(())
    }

    /// Newest first, so that no job that waits for the turn gets it meanwhile.
    async fn pause_jobs(&self) -> Result<(), Refusal> {
        let core = &self.window.core;
        let jobs = core.overview().await?.jobs.into_iter().filter(overlay::can_pause);
        let pause = |id| core.act(Action::Job { id, control: JobControl::Pause }, self.surface);
        let outcomes = join_all(jobs.map(|job| pause(job.id))).await;
        // A job that ended meanwhile refuses the pause, which is no failure.
        let any_goes_on = core.overview().await?.jobs.iter().any(overlay::can_pause);
        outcomes.into_iter().filter(|_| any_goes_on).collect()
    }

    /// The player is looking at the chat log, so the answer goes there.
    async fn chat_command(&mut self, words: &str) {
        let done = async { self.act(saved_jobs::command(words)?).await }.await;
        let answer = done.map_or_else(|why| why.for_player(), |()| "The job has started.".into());
        self.window.core.game().print(&answer);
    }

    async fn edit_limits(&mut self, edit: &LimitEdit) -> Result<(), Refusal> {
        let overview = self.window.core.overview().await?;
        let change = edit.change(&overview.decisions.limits.limits, &overview.game, self.view)?;
        self.act(Action::SetLimits(change)).await?;
        if let Some(field) = edit.field() {
            self.view.set(field, "");
        }
        Ok(())
    }

    async fn renew_token(&mut self) -> Result<(), Refusal> {
        self.window.host.assistant.renew().await.map_err(|error| {
            refusal!("The new token cannot be stored ({error}), so the old one still works.")
        })?;
        self.view.form = None;
        self.act(Action::TokenRenewed).await?;
        self.reply.toast =
            success("The old token no longer works. Give the new one to each app that had it.");
        Ok(())
    }

    async fn copy(&mut self, source: CopySource) -> Result<(), Refusal> {
        self.reply.clipboard = Some(match source {
            CopySource::Text(text) => text,
            CopySource::Token => {
                self.act(Action::RevealToken).await?;
                self.window.host.assistant.token().expose().into()
            }
            CopySource::Settings(id) => self.window.apps.snippet(app(&id)?).await?,
        });
        self.reply.toast = success("Copied");
        Ok(())
    }

    async fn set_up(&mut self, app: App) -> Result<(), Refusal> {
        // The app's relay will read the token.
        self.act(Action::RevealToken).await?;
        self.window.apps.write(app).await?;
        self.view.form = None;
        self.reply.toast = success(&format!("Set up. Quit {} and start it again.", app.title()));
        Ok(())
    }

    /// Opens one of Dalamud's own windows.
    async fn open_in_game(&mut self, request: &impl GameRequest) -> Result<(), Refusal> {
        self.window.core.game().request(request).await?;
        self.reply.toast =
            success("Opened in the game").filter(|_| self.surface == Surface::Browser);
        Ok(())
    }

    fn call_tool(&self, tool: String, arguments: &str) -> Result<(), Refusal> {
        self.practice()?;
        self.window.calls.start(&self.window.core, tool, arguments)
    }

    fn practice(&self) -> Result<&Practice, Refusal> {
        let practice = self.window.host.practice.as_ref();
        practice.ok_or_else(|| refusal!("That is only for the practice game. Run xivmcp demo."))
    }
}

fn app(id: &str) -> Result<App, Refusal> {
    let app = App::ALL.iter().copied().find(|app| app.id() == id);
    app.ok_or_else(|| refusal!("There is no such app. Pick one from the list."))
}

fn success(words: &str) -> Option<Label> {
    Some(label(words, Tone::Good))
}
