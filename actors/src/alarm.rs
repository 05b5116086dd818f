//! The one timer of an actor whose state machine says when it next needs the time.

use actix::{Actor, AsyncContext, Context, SpawnHandle};
use tokio::time::Instant;

#[derive(Default)]
pub(crate) struct Alarm(Option<(Instant, SpawnHandle)>);

pub(crate) trait Alarmed: Actor<Context = Context<Self>> {
    fn alarm(&mut self) -> &mut Alarm;

    /// May come early, so the machine checks its own deadlines.
    fn ring(&mut self, ctx: &mut Context<Self>);

    /// Rings no later than `deadline`. An earlier alarm stands, which spares most calls a timer.
    fn ring_by(&mut self, deadline: Option<Instant>, ctx: &mut Context<Self>) {
        let Some(deadline) = deadline else { return };
        match self.alarm().0 {
            Some((set, _)) if set <= deadline => return,
            Some((_, handle)) => drop(ctx.cancel_future(handle)),
            None => {}
        }
        let wait = deadline.saturating_duration_since(Instant::now());
        let handle = ctx.run_later(wait, |actor, ctx| {
            actor.alarm().0 = None;
            actor.ring(ctx);
        });
        self.alarm().0 = Some((deadline, handle));
    }
}
