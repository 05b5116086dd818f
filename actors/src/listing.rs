//! Tools as the assistant sees them.

use xivmcp_messages::call::ListedTool;
use xivmcp_messages::limits::DESCRIPTION_CHARS;
use xivmcp_messages::text;
use xivmcp_messages::tool::Tool;

use crate::schema;

pub(crate) fn listed(tool: &Tool) -> ListedTool {
    let words = text::plain(&tool.wording.description);
    let description = match (tool.plugin(), text::cut(&words, DESCRIPTION_CHARS)) {
        (None, _) => words,
        (Some(plugin), None) => text::attributed(plugin, &words),
        (Some(plugin), Some(start)) => {
            let limit = text::count(DESCRIPTION_CHARS, "character");
            format!("{}… [cut at {limit}]", text::attributed(plugin, start))
        }
    };
    ListedTool {
        name: tool.name.to_string(),
        description,
        input_schema: schema::for_assistant(&tool.wording.schema, tool.plugin()).into(),
        read_only: tool.read_only(),
        destructive: tool.destructive,
    }
}
