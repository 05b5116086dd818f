//! The check of a call's arguments against its tool. A slow one is made while the gate goes on.

use std::sync::Arc;

use xivmcp_messages::call::CallRequest;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::tool::Tool;
use xivmcp_messages::{Refusal, refusal, refuse, text};

pub struct ArgumentCheck {
    pub tool: Arc<Tool>,
    args: JsonText,
    /// A step's arguments before their placeholders were filled in.
    written: Option<JsonText>,
}

/// A slow check that has been made.
pub struct FinishedCheck {
    pub tool: Arc<Tool>,
    pub outcome: Result<JsonText, Refusal>,
}

pub enum NotAdmitted {
    Refused(Refusal),
    /// The call is to be admitted again once this is finished.
    Awaits(ArgumentCheck),
}

impl From<Refusal> for NotAdmitted {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl ArgumentCheck {
    pub fn new(tool: &Arc<Tool>, args: JsonText, request: &CallRequest) -> Self {
        let written = request.step.as_ref().map(|origin| origin.step.args.clone());
        Self { tool: tool.clone(), args, written }
    }

    /// The arguments that will run, if the check is quick or among those that are finished.
    pub fn outcome(self, finished: &[FinishedCheck]) -> Result<JsonText, NotAdmitted> {
        match finished.iter().find(|it| it.tool.name == self.tool.name) {
            Some(it) if has_same_rules(&it.tool, &self.tool) => Ok(it.outcome.clone()?),
            Some(_) => Err(changed(&self.tool).into()),
            None if self.tool.arguments.is_quick(self.args.bytes()) => Ok(self.run()?),
            None => Err(NotAdmitted::Awaits(self)),
        }
    }

    pub fn run(self) -> Result<JsonText, Refusal> {
        let Self { tool, args: given, written } = self;
        let args = given.parse();
        let fields = args.as_object().into_iter().flatten();
        let mut empty: Vec<_> =
            fields.filter(|(_, it)| *it == "").map(|(key, _)| key.clone()).collect();
        let args = tool.arguments.accept(args).map_err(|misfit| match tool.plugin() {
            Some(plugin) => refusal!("{misfit} The names and values quoted are the words of the third-party plugin {plugin}."),
            None => misfit,
        })?;
        empty.retain(|key| !args.contains_key(key));
        let accepted = JsonText::try_of(&args)?;
        drop(args);
        // A model's `""` means "left out". A computed one must not become a default such as "all".
        if let Some(written) = written.filter(|_| !empty.is_empty()).map(|it| it.parse())
            && let Some(key) = empty.iter().find(|key| written[key] != "")
        {
            refuse!(
                "The placeholder of {} gave empty text, which it cannot take.",
                text::quoted(key)
            );
        }
        // Usually nothing was coerced, and the call then shares the text with its job.
        Ok(if accepted == given { given } else { accepted })
    }
}

/// Whether arguments that `old` accepted are what `new` would run with too. Where only a slow check
/// could tell, they are taken not to be.
pub fn still_fit(args: &JsonText, old: &Arc<Tool>, new: &Arc<Tool>) -> bool {
    let takes_the_same = || {
        let args = args.parse();
        new.arguments.accept(args.clone()).is_ok_and(|now| Some(&now) == args.as_object())
    };
    has_same_rules(old, new)
        || (old.provider == new.provider
            && new.arguments.is_quick(args.bytes())
            && takes_the_same())
}

fn has_same_rules(old: &Arc<Tool>, new: &Arc<Tool>) -> bool {
    Arc::ptr_eq(old, new)
        || (old.provider == new.provider && old.wording.schema.get() == new.wording.schema.get())
}

pub fn changed(tool: &Tool) -> Refusal {
    refusal!("{} changed while the call waited.", tool.name; caller: "Look at it, and call it again.")
}
