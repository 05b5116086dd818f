//! The player's window: one tree of parts, built here and drawn by the browser and by the game.
//!
//! A request brings a [`View`] and perhaps an event. The event is performed, a [`Scene`] is
//! fetched from the core, and the tree is built from that scene alone.

mod consent;
pub mod description;
mod event;
mod exact;
mod frame;
mod parts;
mod perform;
mod question;
mod routes;
mod scene;
mod sign_in;
mod tabs;
#[cfg(test)]
mod tests;
mod trials;
mod view;
mod words;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::sync::watch;
use xivmcp_actors::Core;
use xivmcp_messages::Refusal;
use xivmcp_messages::player::Surface;
use xivmcp_messages::ui::{self, Label, Node, Reply, Request, Tone};
use xivmcp_messages::wire::{RpcError, read_params};

use self::perform::Performance;
pub use self::routes::routes;
use self::scene::Scene;
pub use self::sign_in::SignIn;
use self::tabs::{activity, connect, jobs, modules, plugins, practice};
use self::trials::Trials;
use self::view::{Spot, Tab, View};
use crate::connect::Server;
use crate::data_dir::DataDir;
use crate::mcp::Assistant;
use crate::practice::Practice;

/// The least time between two redraws that the player did not cause.
const REDRAW_GAP: Duration = Duration::from_millis(150);

/// What the window shows that the core does not know.
pub struct Surroundings {
    pub sign_in: SignIn,
    pub mcp_url: String,
    pub data_dir: DataDir,
    pub assistant: Assistant,
    pub practice: Option<Practice>,
}

#[derive(Clone)]
pub struct Window {
    core: Core,
    surroundings: Arc<Surroundings>,
    trials: Trials,
}

impl Window {
    pub fn new(core: Core, surroundings: Surroundings) -> Self {
        Self { core, surroundings: Arc::new(surroundings), trials: Trials::default() }
    }

    /// Answers the game link's `Window` request.
    pub async fn serve_game(&self, params: Value) -> Result<Value, RpcError> {
        let reply = self.serve(read_params(ui::METHOD, params)?, Surface::Game).await?;
        serde_json::to_value(reply).map_err(|error| Refusal::new(error.to_string()).into())
    }

    /// Yields when something on screen may have changed. A burst of changes yields once.
    pub fn changes(&self) -> impl Stream<Item = ()> + Send + use<> {
        let sources = [
            Some(ticks(self.core.changes())),
            Some(ticks(self.surroundings.assistant.changes())),
            Some(ticks(self.trials.changes())),
            self.surroundings.practice.as_ref().map(|practice| ticks(practice.changes())),
        ];
        let bursts = stream::select_all(sources.into_iter().flatten()).ready_chunks(16);
        stream::unfold((bursts, Duration::ZERO), |(mut bursts, gap)| async move {
            tokio::time::sleep(gap).await;
            bursts.next().await.map(|_| ((), (bursts, REDRAW_GAP)))
        })
    }

    async fn serve(&self, request: Request, surface: Surface) -> Result<Reply, Refusal> {
        let mut view = View::read(request.view.as_deref());
        let mut reply = Reply::default();
        if let Some(event) = &request.event {
            let performance =
                Performance { window: self, surface, view: &mut view, reply: &mut reply };
            if let Err(why) = performance.run(event, request.value.as_deref().unwrap_or("")).await {
                reply.toast = Some(Label { text: parts::prose(why.message()), tone: Tone::Danger });
            }
        }

        let overview = self.core.overview().await?;
        let has_practice = self.surroundings.practice.is_some();
        let first = if has_practice { Tab::Practice } else { Tab::Plugins };
        let tab = view.tab.filter(|&tab| has_practice || tab != Tab::Practice).unwrap_or(first);
        view.tab = Some(tab);
        question::settle(&mut view, &overview.decisions.questions);

        let mut scene = Scene::new(&overview, &view, surface);
        reply.question = question::prompt(&scene);
        reply.notifications = consent::notifications(&scene);
        if !request.closed || reply.open {
            self.fetch_opened(&mut scene, tab).await;
            reply.window = Some(frame::window(&scene, has_practice, self.body(&scene, tab)));
        }
        Ok(Reply { view: view.write(), ..reply })
    }

    /// Adds what the overview leaves out, for those parts of the tab that are open.
    async fn fetch_opened(&self, scene: &mut Scene<'_>, tab: Tab) {
        let view = scene.view;
        if tab == Tab::Activity {
            scene.logs.insert(None, self.core.audit(activity::query(view)).await);
        }
        for spot in view.opened() {
            match (tab, spot) {
                (Tab::Jobs, Spot::Job(id)) => {
                    // One that was just cleared away is no longer listed either.
                    let job = self.core.job(id.clone()).await.ok();
                    scene.jobs.extend(job.map(|job| (id.clone(), job)));
                }
                (Tab::Plugins, Spot::PluginLog(id)) if view.is_open(&Spot::Plugin(id.clone())) => {
                    let page = self.core.audit(activity::query_of(id)).await;
                    scene.logs.insert(Some(id.clone()), page);
                }
                _ => {}
            }
        }
    }

    fn body(&self, scene: &Scene, tab: Tab) -> Vec<Node> {
        match (tab, &self.surroundings.practice) {
            (Tab::Practice, Some(game)) => practice::body(scene, &game.view(), &self.trials.list()),
            (Tab::Plugins | Tab::Practice, _) => plugins::body(scene),
            (Tab::Jobs, _) => jobs::body(scene),
            (Tab::Modules, _) => modules::body(scene),
            (Tab::Activity, _) => activity::body(scene),
            (Tab::Connect, _) => connect::body(
                scene,
                &self.server().hidden(),
                self.surroundings.assistant.last_seen(),
            ),
        }
    }

    fn server(&self) -> Server {
        let Surroundings { mcp_url, data_dir, assistant, .. } = &*self.surroundings;
        Server::new(
            mcp_url.clone(),
            assistant.token().expose().to_owned(),
            data_dir.path().to_owned(),
        )
    }
}

fn ticks<T: Send + Sync + 'static>(source: watch::Receiver<T>) -> stream::BoxStream<'static, ()> {
    stream::unfold(source, |mut source| async {
        source.changed().await.ok().map(|()| ((), source))
    })
    .boxed()
}
