//! Measuring what calls spend.

use tokio::time::Instant;
use xivmcp_messages::actor::gate::Observation;
use xivmcp_messages::change::Change;
use xivmcp_messages::effect::{EffectKind, EffectKinds};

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
        // A call does not get round the limits by spending more than it explains.
        for (index, watch) in self.watches.iter().enumerate() {
            if explainer.map_or(watch.spends, |explainer| explainer == index) {
                let amount = if explainer.is_some() { change.amount } else { 0 };
                let spent = Observation::Spent {
                    call: watch.call.clone(),
                    currency: currency.clone(),
                    amount,
                };
                self.commands.push(Command::Tell(spent));
            }
        }
        // What a call explains is not the player's.
        let circumstances = match explainer {
            Some(_) => Circumstances { is_minor: false, is_players: false, ..circumstances },
            None => circumstances,
        };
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

    /// Changes of these kinds may have been missed.
    pub(super) fn mark_unobserved(&mut self, kinds: EffectKinds, now: Instant) {
        for index in 0..self.watches.len() {
            let watch = &mut self.watches[index];
            watch.observed &= kinds.is_empty();
            if watch
                .allowance
                .meter
                .as_ref()
                .is_some_and(|it| kinds.contains(EffectKind::spending(&it.currency)))
            {
                self.break_unmeasured(index, LINK_BROKE, true, now);
            }
        }
    }

    pub(super) fn break_unmeasured(
        &mut self,
        index: usize,
        why: &str,
        may_blame: bool,
        now: Instant,
    ) {
        let watch = &self.watches[index];
        let Some(meter) = &watch.allowance.meter else { return };
        let kind = EffectKind::spending(&meter.currency);
        let circumstances =
            Circumstances { at_controls: self.is_at_controls(now), ..Circumstances::default() };
        // A call that has ended is not to blame for the game going away after it.
        let blame = (may_blame && watch.is_running()).then_some(circumstances);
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
