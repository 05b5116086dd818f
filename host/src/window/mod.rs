//! The player's window: one tree of parts, built here and drawn by the browser and by the game.
//!
//! A request brings a [`View`] and perhaps an event. The event is handled, a [`RenderContext`] is
//! fetched from the core, and the tree is built from that alone.

mod allowed_spending;
mod amount;
mod app_setup;
mod attention;
mod chart;
mod consent;
mod context;
pub mod description;
mod event;
mod handler;
mod labels;
mod last_use;
mod layout;
mod log_page;
mod overlay;
mod parts;
mod practice_calls;
mod question;
mod routes;
mod sign_in;
mod tabs;
#[cfg(test)]
mod tests;
mod verbatim;
mod view;

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::watch;
use xivmcp_actors::Core;
use xivmcp_messages::Refusal;
use xivmcp_messages::player::Surface;
use xivmcp_messages::ui::{self, Label, Node, Reply, Request, Tone};
use xivmcp_messages::wire::{RpcError, UnknownKeys, read_params_noting};

use self::app_setup::AppSetup;
use self::context::RenderContext;
pub use self::event::Event;
use self::handler::EventHandler;
use self::last_use::LastUse;
use self::log_page::LogPage;
use self::practice_calls::PracticeCalls;
pub use self::routes::routes;
pub use self::sign_in::SignIn;
use self::tabs::{activity, connect, jobs, limits, modules, plugins, practice, report, saved_jobs};
pub use self::view::View;
use self::view::{Region, TabId, ViewChange};
use crate::data_dir::DataDir;
use crate::mcp::Assistant;
use crate::practice::Practice;

/// The least time between two redraws that the player did not cause.
const REDRAW_INTERVAL: Duration = Duration::from_millis(150);

/// The parts of the host, besides the core, that the window shows or controls.
pub struct HostHandles {
    pub sign_in: SignIn,
    pub mcp_url: String,
    pub data_dir: DataDir,
    pub assistant: Assistant,
    pub practice: Option<Practice>,
}

#[derive(Clone)]
pub struct Window {
    core: Core,
    host: Arc<HostHandles>,
    calls: PracticeCalls,
    last_use: LastUse,
    apps: AppSetup,
}

#[derive(serde::Serialize)]
struct WarnedReply {
    #[serde(flatten)]
    reply: Reply,
    /// A sentence for each key of the request that was not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Window {
    pub fn new(core: Core, host: HostHandles) -> Self {
        // Starting the demo counts as a use, so that it opens on its tour.
        let last_use =
            if host.practice.is_some() { LastUse::at(Timestamp::now()) } else { LastUse::never() };
        let host = Arc::new(host);
        let apps = AppSetup::new(host.clone());
        Self { core, host, calls: PracticeCalls::default(), last_use, apps }
    }

    /// Answers the game link's `Window` request.
    pub async fn serve_game(&self, params: Value) -> Result<Value, RpcError> {
        let reply = self.answer(&params, Surface::Game).await?;
        serde_json::to_value(reply).map_err(|error| Refusal::new(error.to_string()).into())
    }

    async fn answer(&self, params: &Value, surface: Surface) -> Result<WarnedReply, RpcError> {
        let mut unknown = UnknownKeys::default();
        let request = read_params_noting(ui::METHOD, params, &mut unknown)?;
        let reply = self.serve(request, surface).await?;
        Ok(WarnedReply { reply, warnings: unknown.sentences(ui::METHOD, "key") })
    }

    /// Whether these are the params of a request that presses Stop everything.
    pub fn is_stop(params: &Value) -> bool {
        params["event"].as_str() == parts::stop_button().event.as_deref()
    }

    /// Yields when something on screen may have changed. A burst of changes yields once.
    pub fn changes(&self) -> impl Stream<Item = ()> + Send + use<> {
        let sources = [
            Some(changes_of(self.core.changes())),
            Some(changes_of(self.host.assistant.changes())),
            Some(changes_of(self.calls.changes())),
            Some(changes_of(self.core.game().notification_changes())),
            self.host.practice.as_ref().map(|practice| changes_of(practice.changes())),
        ];
        let bursts = stream::select_all(sources.into_iter().flatten()).ready_chunks(16);
        stream::unfold((bursts, Duration::ZERO), |(mut bursts, gap)| async move {
            tokio::time::sleep(gap).await;
            bursts.next().await.map(|_| ((), (bursts, REDRAW_INTERVAL)))
        })
    }

    async fn serve(&self, request: Request, surface: Surface) -> Result<Reply, Refusal> {
        let mut view = View::read(request.view.as_deref());
        let mut reply = Reply::default();
        if let Some(earlier) = &request.return_to {
            view.return_to(View::read(Some(earlier)));
        }
        if let Some(event) = &request.event {
            let handler =
                EventHandler { window: self, surface, view: &mut view, reply: &mut reply };
            if let Err(why) = handler.handle(event, request.value.as_deref().unwrap_or("")).await {
                reply.toast =
                    Some(Label { text: parts::prose(&why.for_player()), tone: Tone::Danger });
            }
        }

        if surface == Surface::Browser && reply.toast.is_none() {
            reply.toast = self.unseen_notifications(&mut view);
        }

        let overview = self.core.overview().await?;
        let is_shown = !request.closed || reply.open;
        if is_shown && request.event.is_some() {
            self.last_use.note(overview.now);
        } else if is_shown && !view.is_shown {
            reply.rewind = self.open_on_report(&mut view, overview.now).await;
        }
        view.set_shown(is_shown);

        let has_practice = self.host.practice.is_some();
        let default = if has_practice { TabId::Practice } else { TabId::Plugins };
        let tab = view.tab.filter(|&tab| has_practice || tab != TabId::Practice).unwrap_or(default);
        view.tab = Some(tab);
        question::select(&mut view, &overview.decisions.questions);

        let mut ctx = RenderContext::new(&overview, &view, surface);
        reply.question = question::prompt(&ctx);
        reply.notifications = consent::notifications(&ctx);
        if surface == Surface::Game {
            reply.info_bar = Some(overlay::info_bar(&ctx));
            reply.overlay = overlay::overlay(&ctx);
        }
        if is_shown {
            self.fetch_opened(&mut ctx, tab).await;
            reply.window = Some(layout::window(&ctx, has_practice, self.body(&ctx, tab)));
        }
        for (log, page) in ctx.logs {
            if let Some(newest) = page.ok().and_then(|page| Some(page.lines.first()?.seq)) {
                view.hold_log(log, newest);
            }
        }
        Ok(Reply { view: view.write(), ..reply })
    }

    /// What the game shows as notifications. A page that has just been opened has missed none.
    fn unseen_notifications(&self, view: &mut View) -> Option<Label> {
        let seen = view.notifications_seen.unwrap_or(u64::MAX);
        let (count, unseen) = self.core.game().notifications_after(seen);
        view.notifications_seen = Some(count);
        (!unseen.is_empty()).then(|| Label { text: unseen.join("\n"), tone: Tone::Info })
    }

    /// For a window that has just been opened: turns to the report if the player was away and calls
    /// changed something meanwhile, and says whether it did.
    async fn open_on_report(&self, view: &mut View, now: Timestamp) -> bool {
        let Some(absence) = self.last_use.note(now) else { return false };
        let meanwhile = self.core.report(now - absence).await;
        let has_news = meanwhile.as_ref().is_ok_and(report::calls_changed_something);
        if has_news {
            view.apply(ViewChange::ToTab(TabId::Report));
            report::cover(view, absence);
        }
        has_news
    }

    /// Adds what the overview leaves out, for those parts of the tab that are open.
    async fn fetch_opened(&self, ctx: &mut RenderContext<'_>, tab: TabId) {
        let view = ctx.view;
        if tab == TabId::Activity {
            ctx.logs.insert(None, LogPage::read(&self.core, view, None).await);
        }
        if tab == TabId::Report {
            let since = report::since(view, ctx.overview.now);
            ctx.report = Some(self.core.cached_report(since).await);
        }
        if let (TabId::Jobs, Some(oldest)) = (tab, ctx.overview.jobs.last()) {
            // The Report tab says why the ledger cannot be read.
            ctx.costs = self.core.job_costs(oldest.created).await.unwrap_or_default();
        }
        if tab == TabId::Connect {
            if view.opened().any(|region| matches!(region, Region::App(_))) {
                self.apps.ensure_relay().await;
            }
            ctx.setups = self.apps.read().await;
        }
        for region in view.opened() {
            match (tab, region) {
                (TabId::Jobs, Region::Job(id)) => {
                    // One that was just cleared away is no longer listed either.
                    let job = self.core.job(id.clone()).await.ok();
                    ctx.jobs.extend(job.map(|job| (id.clone(), job)));
                }
                (TabId::Plugins, Region::PluginLog(id))
                    if view.is_open(&Region::Plugin(id.clone())) =>
                {
                    let page = LogPage::read(&self.core, view, Some(id)).await;
                    ctx.logs.insert(Some(id.clone()), page);
                }
                _ => {}
            }
        }
    }

    fn body(&self, ctx: &RenderContext, tab: TabId) -> Vec<Node> {
        match (tab, &self.host.practice) {
            (TabId::Practice, Some(game)) => practice::body(ctx, game, &self.calls.list()),
            (TabId::Plugins | TabId::Practice, _) => plugins::body(ctx),
            (TabId::Jobs, _) => parts::nodes![saved_jobs::body(ctx), jobs::body(ctx)],
            (TabId::Modules, _) => modules::body(ctx),
            (TabId::Report, _) => report::body(ctx),
            (TabId::Limits, _) => limits::body(ctx),
            (TabId::Activity, _) => activity::body(ctx),
            (TabId::Connect, _) => connect::body(ctx, &self.host),
        }
    }
}

fn changes_of<T: Send + Sync + 'static>(source: watch::Receiver<T>) -> BoxStream<'static, ()> {
    stream::unfold(source, |mut source| async {
        source.changed().await.ok().map(|()| ((), source))
    })
    .boxed()
}
