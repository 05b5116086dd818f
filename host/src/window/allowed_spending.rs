//! Says where a spending approval has no effect, because that spending is set to Allow.

use xivmcp_messages::capability::{Capability, Mode};
use xivmcp_messages::ids::{Asker, ToolName};
use xivmcp_messages::overview::{PluginView, ToolView};
use xivmcp_messages::ui::{Node, Tone};

use super::context::RenderContext;
use super::labels;
use super::parts::{keyed, link, nodes, notice, row, text};
use super::view::{TabId, ViewChange};

const TOOLS_NAMED: usize = 5;

/// For an approval of `owner` to spend with `capability`, through the `named` tools or else any.
pub fn warning(
    ctx: &RenderContext,
    owner: &Asker,
    capability: Capability,
    named: &[ToolName],
) -> Option<Node> {
    let decisions = &ctx.overview.decisions;
    let section = |plugin: &PluginView| {
        plugin.sections.iter().find(|section| section.id == capability).map(|section| section.mode)
    };
    let asker = owner.plugin().and_then(|id| ctx.plugin(id));
    let is_allowed = |&(tool, provider): &(&ToolView, Option<&PluginView>)| {
        let mode = tool.own.or(provider.and_then(section)).unwrap_or(tool.mode);
        // For another's tool, the asking plugin's own setting applies as well.
        let is_its_own = provider.map(|plugin| &plugin.plugin) == owner.plugin();
        let asker_may = asker.is_none_or(|asker| is_its_own || section(asker) == Some(Mode::Allow));
        mode == Mode::Allow && asker_may
    };
    let own = decisions.modules.iter().flat_map(|module| &module.tools).map(|tool| (tool, None));
    let plugins = decisions.plugins.iter();
    let tools =
        plugins.flat_map(|plugin| plugin.tools.iter().map(move |tool| (tool, Some(plugin))));
    let allowed: Vec<_> = tools
        .chain(own)
        .filter(|(tool, _)| tool.capabilities.contains(capability))
        .filter(|(tool, _)| named.is_empty() || named.contains(&tool.name))
        .filter(is_allowed)
        .map(|(tool, _)| tool.name.as_str())
        .collect();
    if allowed.is_empty() {
        return None;
    }
    let headline = format!("No effect on {}", labels::listed(&allowed, TOOLS_NAMED));
    let why = "That spending is set to Allow, so it goes on unasked past this amount. An approval \
        only saves questions. To bound what is spent, set a daily cap or a gil floor.";
    let children =
        nodes![text(why), row(vec![link("Go to Limits", ViewChange::ToTab(TabId::Limits))])];
    Some(keyed("no effect", notice(Tone::Caution, &headline, children)))
}
