//! Measuring what calls spend.

use tokio::time::Instant;
use xivmcp_messages::actor::gate::Observation;
use xivmcp_messages::change::Change;
use xivmcp_messages::effect::EffectKind;

use super::{Command, LINK_BROKE, Watches};
use crate::observer::watch::Circumstances;

impl Watches {
    /// Holds spending against the player's limits, and against each spending approval in use.
    pub(super) fn measure(
        &mut self,
        change: &Change,
        explainer: Option<usize>,
        circumstances: Circumstances,
        now: Instant,
    ) {
        let Some(currency) = change.currency() else { return };
        if let Some(index) = explainer {
            let call = self.watches[index].call.clone();
            self.commands.push(Command::Tell(Observation::Spent {
                call,
                currency: currency.clone(),
                amount: change.amount,
            }));
        }
        for index in 0..self.watches.len() {
            let watch = &mut self.watches[index];
            // A call that has ended does not answer for what a later one declared.
            let is_superseded = !watch.is_running() && explainer > Some(index);
            let Some(mut meter) = watch.allowance.meter.clone() else { continue };
            if meter.currency != *currency {
                if !is_superseded {
                    let why =
                        format!("{}, which the spending approval is not for", change.detail());
                    self.break_meter(
                        index,
                        Change::finding(change.kind, why),
                        Some(circumstances),
                        now,
                    );
                }
                continue;
            }
            let amount = watch.allowance.metered_part(change.amount);
            let amount = if is_superseded { amount.min(meter.left) } else { amount };
            let over = amount.saturating_sub(meter.left);
            meter.left = meter.left.saturating_sub(amount);
            let approval = meter.approval.clone();
            watch.allowance.meter = Some(meter);
            self.commands.push(Command::Tell(Observation::Metered { approval, amount }));
            if over > 0 {
                let why = format!("{over} {} spent beyond the spending approval", change.what);
                self.break_meter(
                    index,
                    Change::finding(change.kind, why),
                    Some(circumstances),
                    now,
                );
            }
        }
    }

    pub(super) fn mark_unobserved(&mut self, now: Instant) {
        self.watches.iter_mut().for_each(|watch| watch.observed = false);
        self.break_meters(LINK_BROKE, now);
    }

    pub(super) fn break_meters(&mut self, why: &str, now: Instant) {
        (0..self.watches.len()).for_each(|index| self.break_unmeasured(index, why, now));
    }

    pub(super) fn break_unmeasured(&mut self, index: usize, why: &str, now: Instant) {
        let watch = &self.watches[index];
        let Some(meter) = &watch.allowance.meter else { return };
        let kind =
            if meter.currency.is_gil() { EffectKind::SpentGil } else { EffectKind::SpentCurrency };
        let circumstances =
            Circumstances { at_controls: self.is_at_controls(now), ..Circumstances::default() };
        // A call that has ended is not to blame for the game going away after it.
        let blame = watch.is_running().then_some(circumstances);
        self.break_meter(index, Change::finding(kind, why), blame, now);
    }

    /// Ends a call's spending approval. With `blame`, the finding also counts against the call.
    fn break_meter(
        &mut self,
        index: usize,
        finding: Change,
        blame: Option<Circumstances>,
        now: Instant,
    ) {
        let (watches, mut context) = self.split(now);
        let watch = &mut watches[index];
        let Some(meter) = watch.allowance.meter.take() else { return };
        let broken =
            Observation::MeterBroken { approval: meter.approval, why: finding.what.clone() };
        context.commands.push(Command::Tell(broken));
        if let Some(circumstances) = blame {
            watch.cause = "could not be held to its spending approval";
            watch.undeclared(finding, circumstances, &mut context);
        }
    }
}
