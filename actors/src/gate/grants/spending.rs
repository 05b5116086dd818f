//! Standing approvals to spend. The observer measures what is spent under them.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xivmcp_messages::actor::observer::Meter;
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::{Asker, CurrencyId, GrantId, PluginId, ToolName};
use xivmcp_messages::limits::{SPENDING_APPROVALS, TOOLS_PER_PLUGIN};
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::player::SpendingTerms;
use xivmcp_messages::{Refusal, refuse, text};

use crate::clock::{self, Now};
use crate::gate::commands::Commands;

const MAX_MINUTES: u64 = 7 * 24 * 60;
const NAME_CHARS: usize = 80;

pub struct SpendingApprovals(Vec<StoredApproval>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredApproval {
    approval: SpendingApproval,
    /// The plugin that offers all its tools, in whose activity its lines are listed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    provider: Option<PluginId>,
    /// A call may have spent under it unseen. Found so at a start, the approval ends.
    measuring: bool,
    /// Earlier releases did not store it.
    #[serde(default)]
    granted: Option<Timestamp>,
    /// The wall clock can be set back, so the steady one bounds it too.
    #[serde(skip)]
    ends_by: Option<Instant>,
}

/// Terms that were checked against the game, for one owner and character.
pub struct SpendingOffer {
    owner: Asker,
    provider: Option<PluginId>,
    character: String,
    character_name: Option<String>,
    currency: CurrencyId,
    terms: SpendingTerms,
}

impl SpendingOffer {
    /// `provider` is the plugin that offers all the tools of `terms`, if there is one.
    pub fn new(
        owner: Asker,
        provider: Option<PluginId>,
        mut terms: SpendingTerms,
        game: &Game,
    ) -> Result<Self, Refusal> {
        if terms.amount == 0 || !(1..=MAX_MINUTES).contains(&terms.minutes) {
            refuse!("Give an amount of at least 1, and 1 to {MAX_MINUTES} minutes.");
        }
        if terms.tools.len() > TOOLS_PER_PLUGIN {
            refuse!(
                "An approval can name {TOOLS_PER_PLUGIN} tools at most. Name fewer, or none for any."
            );
        }
        let Some(character) = game.character.clone().filter(|_| game.logged_in != Some(false))
        else {
            refuse!(
                "A spending approval is for one character, and none is logged in. Log in first."
            );
        };
        let (currency, name) = game.currency(&terms.currency)?;
        terms.currency = name;
        let character_name = game.character_name.as_ref().map(|name| text::line(name, NAME_CHARS));
        Ok(Self { owner, provider, character, character_name, currency, terms })
    }

    pub fn capability(&self) -> Capability {
        Capability::to_spend(&self.currency)
    }

    pub fn describe(&self) -> String {
        let SpendingTerms { currency, amount, minutes, tools } = &self.terms;
        let tools: Vec<_> = tools.iter().map(|tool| tool.as_str()).collect();
        let with = if tools.is_empty() { "any tool".to_owned() } else { tools.join(", ") };
        let on = self.character_name.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        format!(
            "up to {} {currency} in {}{on}, with {with}",
            text::grouped(*amount),
            text::count(*minutes, "minute")
        )
    }
}

impl SpendingApprovals {
    /// Takes up the approvals that were stored.
    pub fn new(stored: Vec<StoredApproval>, now: Now, out: &mut Commands) -> Self {
        let mut approvals = Self(stored);
        approvals.end_stored(|it| it.measuring, "xivmcp ended while spending was measured", out);
        let is_ahead =
            |it: &StoredApproval| it.granted.is_some_and(|at| clock::is_ahead(at, now.wall));
        approvals.end_stored(is_ahead, "the clock was set back, so its time left is unknown", out);
        for stored in &mut approvals.0 {
            let left = Duration::try_from(stored.approval.expires.duration_since(now.wall));
            stored.ends_by =
                Some(now.steady + left.unwrap_or_default().min(Duration::from_mins(MAX_MINUTES)));
        }
        approvals
    }

    pub fn stored(&self) -> Vec<StoredApproval> {
        self.0.clone()
    }

    pub fn iter(&self) -> impl Iterator<Item = &SpendingApproval> {
        self.0.iter().map(|stored| &stored.approval)
    }

    pub fn stands(&self, id: &GrantId) -> bool {
        self.iter().any(|approval| approval.id == *id)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.0.iter().filter_map(|stored| stored.ends_by).min()
    }

    pub fn grant(
        &mut self,
        offer: SpendingOffer,
        now: Now,
        out: &mut Commands,
    ) -> Result<SpendingApproval, Refusal> {
        if self.0.len() >= SPENDING_APPROVALS {
            refuse!(
                "{SPENDING_APPROVALS} spending approvals stand, which is the limit. Revoke one first."
            );
        }
        let detail = format!("Approved for {}: {}.", holder(&offer.owner), offer.describe());
        let SpendingOffer { owner, provider, character, character_name, currency, terms } = offer;
        let lasts = Duration::from_mins(terms.minutes);
        let approval = SpendingApproval {
            id: GrantId::random(),
            owner,
            character,
            character_name,
            currency: terms.currency,
            currency_id: Some(currency).filter(|currency| !currency.is_gil()),
            amount: terms.amount,
            spent: 0,
            expires: clock::after(now.wall, lasts),
            tools: terms.tools,
        };
        let ends_by = Some(now.steady + lasts);
        let granted = Some(now.wall);
        let stored = StoredApproval {
            approval: approval.clone(),
            provider,
            measuring: false,
            granted,
            ends_by,
        };
        changed(&stored, AuditDecision::Granted, detail, out);
        self.0.push(stored);
        Ok(approval)
    }

    /// Notes whether a call may be spending under an approval, and gives its meter.
    pub fn set_measuring(
        &mut self,
        id: &GrantId,
        measuring: bool,
        out: &mut Commands,
    ) -> Option<Meter> {
        let stored = self.0.iter_mut().find(|stored| stored.approval.id == *id)?;
        stored.measuring = measuring;
        out.store_host();
        let left = stored.approval.amount.saturating_sub(stored.approval.spent);
        Some(Meter { approval: id.clone(), currency: stored.approval.currency_id(), left })
    }

    pub fn add_spent(&mut self, id: &GrantId, amount: u64, out: &mut Commands) {
        for stored in self.0.iter_mut().filter(|stored| stored.approval.id == *id) {
            stored.approval.spent = stored.approval.spent.saturating_add(amount);
        }
        // One that is overspent is about to be ended for that.
        self.end(|approval| approval.spent == approval.amount, "it is used up", out);
    }

    /// Takes these tools out of the approvals that name them, since another plugin may take their names.
    pub fn drop_tools(&mut self, gone: &[ToolName], out: &mut Commands) {
        let names_only_those = |it: &SpendingApproval| {
            !it.tools.is_empty() && it.tools.iter().all(|tool| gone.contains(tool))
        };
        self.end(names_only_those, "its tools are no longer known", out);
        for stored in &mut self.0 {
            if stored.approval.tools.extract_if(.., |tool| gone.contains(tool)).count() > 0 {
                out.store_host();
            }
        }
    }

    pub fn expire(&mut self, now: Now, out: &mut Commands) {
        let is_over = |stored: &StoredApproval| {
            stored.approval.expires <= now.wall || stored.ends_by.is_some_and(|at| at <= now.steady)
        };
        self.end_stored(is_over, "its time is up", out);
    }

    pub fn end(
        &mut self,
        is_meant: impl Fn(&SpendingApproval) -> bool,
        why: &str,
        out: &mut Commands,
    ) {
        self.end_stored(|stored| is_meant(&stored.approval), why, out);
    }

    fn end_stored(
        &mut self,
        is_meant: impl Fn(&StoredApproval) -> bool,
        why: &str,
        out: &mut Commands,
    ) {
        for ended in self.0.extract_if(.., |stored| is_meant(stored)) {
            let SpendingApproval { spent, amount, currency, .. } = &ended.approval;
            let [spent, amount] = [*spent, *amount].map(text::grouped);
            let detail = format!("Ended with {spent} of {amount} {currency} spent: {why}.");
            changed(&ended, AuditDecision::Ended, detail, out);
        }
    }
}

fn holder(owner: &Asker) -> String {
    owner.plugin().map_or("the assistant".to_owned(), |plugin| format!("the jobs of {plugin}"))
}

fn changed(stored: &StoredApproval, decision: AuditDecision, detail: String, out: &mut Commands) {
    let entry = AuditEntry::new(AuditKind::Spending, detail).decided(decision);
    let (asker, plugin) = (Some(stored.approval.owner.clone()), stored.provider.clone());
    out.audit(AuditEntry { asker, plugin, ..entry });
    out.store_host();
}
