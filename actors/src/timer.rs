//! A single timer for an actor, set to its state machine's next deadline.

use actix::{Actor, AsyncContext, Context, SpawnHandle};
use tokio::time::Instant;

#[derive(Default)]
pub(crate) struct Timer(Option<(Instant, SpawnHandle)>);

pub(crate) trait HasTimer: Actor<Context = Context<Self>> {
    fn timer(&mut self) -> &mut Timer;

    /// May come early, so the machine checks its own deadlines.
    fn on_timer(&mut self, ctx: &mut Context<Self>);

    /// Wakes the actor no later than `deadline`. A timer that is set earlier is kept.
    fn wake_by(&mut self, deadline: Option<Instant>, ctx: &mut Context<Self>) {
        let Some(deadline) = deadline else { return };
        match self.timer().0 {
            Some((set, _)) if set <= deadline => return,
            Some((_, handle)) => drop(ctx.cancel_future(handle)),
            None => {}
        }
        let wait = deadline.saturating_duration_since(Instant::now());
        let handle = ctx.run_later(wait, |actor, ctx| {
            actor.timer().0 = None;
            actor.on_timer(ctx);
        });
        self.timer().0 = Some((deadline, handle));
    }
}
