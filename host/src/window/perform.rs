//! Carries an event out. Whatever grants goes to the core, which decides whether it may.

use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{Label, Reply, Tone};
use xivmcp_messages::wire::abilities::{OpenInstaller, OpenSettings};
use xivmcp_messages::wire::game::GameRequest;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::Window;
use super::event::{Copied, Event};
use super::parts::label;
use super::tabs::{grants, practice};
use super::view::{Field, Move, Tab, View};
use crate::connect::{App, Server};
use crate::practice::{Practice, PracticeAction};

/// An event on its way, with the view and the reply that it may change.
pub struct Performance<'a> {
    pub window: &'a Window,
    pub surface: Surface,
    pub view: &'a mut View,
    pub reply: &'a mut Reply,
}

impl Performance<'_> {
    pub async fn run(mut self, event: &str, value: &str) -> Result<(), Refusal> {
        match Event::read(event)? {
            Event::Move(movement) => self.go(movement),
            Event::Type(field) => self.view.set(field, value),
            Event::Act(action) => self.act(action).await?,
            Event::GiveSpending { owner, tools } => {
                let terms = grants::terms(self.view, tools)?;
                self.act(Action::ApproveSpending { owner, terms }).await?;
            }
            Event::Copy(copied) => self.copy(copied).await?,
            Event::SetUp(id) => self.set_up(app(&id)?).await?,
            Event::RenewToken => {
                self.window.surroundings.assistant.renew().await.map_err(|error| {
                    refusal!(
                        "The new token cannot be stored ({error}), so the old one still works."
                    )
                })?;
                self.view.form = None;
                self.reply.toast =
                    done("The old token no longer works. Set your AI apps up again.");
            }
            Event::OpenInstaller { name, to } => self.show(&OpenInstaller { name, to }).await?,
            Event::OpenSettings => self.show(&OpenSettings {}).await?,
            Event::Deed(deed) => self.practice()?.act(deed)?,
            Event::Say => {
                self.practice()?
                    .act(PracticeAction::Chat { text: self.view.field(Field::Chat).into() })?;
                self.view.set(Field::Chat, "");
            }
            Event::StartSampleJob => {
                self.practice()?.start_sample_job().await?;
                self.go(Move::ToTab(Tab::Jobs));
            }
            Event::Try { tool, arguments } => self.try_tool(tool, &arguments)?,
            Event::TryTyped => {
                let overview = self.window.core.overview().await?;
                let (tool, arguments) = practice::typed_call(&overview, self.view);
                self.try_tool(tool, &arguments)?;
            }
        }
        Ok(())
    }

    fn go(&mut self, movement: Move) {
        self.reply.rewind = movement.leaves();
        // These are what a notification leads to, and it may be all that is on screen.
        self.reply.open = matches!(movement, Move::ToPlugin(_) | Move::ToWaiting);
        self.view.make(movement);
    }

    async fn act(&mut self, action: Action) -> Result<(), Refusal> {
        self.window.core.act(action.clone(), self.surface).await?;
        match action {
            Action::Answer { .. } => self.view.question = None,
            Action::Forget { .. } | Action::ApproveSpending { .. } => self.view.form = None,
            _ => {}
        }
        Ok(())
    }

    /// The server with its token, which a browser that may not grant does not get either.
    async fn server(&self) -> Result<Server, Refusal> {
        let grants = self.window.core.overview().await?.decisions.browser_grants;
        if self.surface == Surface::Browser && grants == Some(false) {
            refuse!(
                "This browser may not hand out the token. Type /xivmcp in the game, and use Connect there."
            );
        }
        Ok(self.window.server())
    }

    async fn copy(&mut self, copied: Copied) -> Result<(), Refusal> {
        self.reply.clipboard = Some(match copied {
            Copied::Text(text) => text,
            Copied::Token => self.server().await?.token,
            Copied::Settings(id) => app(&id)?.snippet(&self.server().await?),
        });
        self.reply.toast = done("Copied");
        Ok(())
    }

    async fn set_up(&mut self, app: App) -> Result<(), Refusal> {
        let server = self.server().await?;
        let write = move || app.files().iter().map(|file| app.add(file, &server)).collect();
        let outcomes: Vec<_> = tokio::task::spawn_blocking(write).await.unwrap_or_default();
        if outcomes.is_empty() {
            refuse!(
                "The settings of {} were not found. Copy ours into them yourself.",
                app.title()
            );
        }
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))?;
        self.reply.toast = done(&format!("Set up. Quit {} and start it again.", app.title()));
        Ok(())
    }

    /// Brings up one of Dalamud's own windows.
    async fn show(&mut self, request: &impl GameRequest) -> Result<(), Refusal> {
        self.window.core.game().request(request).await?;
        self.reply.toast = done("Opened in the game").filter(|_| self.surface == Surface::Browser);
        Ok(())
    }

    fn try_tool(&self, tool: String, arguments: &str) -> Result<(), Refusal> {
        self.practice()?;
        self.window.trials.start(&self.window.core, tool, arguments)
    }

    fn practice(&self) -> Result<&Practice, Refusal> {
        let practice = self.window.surroundings.practice.as_ref();
        practice.ok_or_else(|| refusal!("That is only for the practice game. Run xivmcp demo."))
    }
}

fn app(id: &str) -> Result<App, Refusal> {
    let app = App::ALL.into_iter().find(|app| app.id() == id);
    app.ok_or_else(|| refusal!("There is no such app. Pick one from the list."))
}

fn done(words: &str) -> Option<Label> {
    Some(label(words, Tone::Good))
}
