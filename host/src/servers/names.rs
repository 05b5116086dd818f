//! Makes a server's names for its tools fit the host's.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use sha2::{Digest, Sha256};
use xivmcp_messages::ids::{PluginId, ToolName};

/// The name that each tool is offered by. It does not depend on the order of `tools`.
///
/// A name that is taken, too long or without a Latin letter or digit ends in a hash of the original.
pub fn offered<'a>(plugin: &PluginId, tools: &[&'a str]) -> BTreeMap<&'a str, String> {
    let prefix = match snake_case(plugin.as_str()) {
        prefix if prefix.starts_with(|c: char| c.is_ascii_lowercase()) => prefix,
        prefix => snake_case(&format!("mcp {prefix}")),
    };
    let mut tools: Vec<_> = tools.iter().map(|tool| (*tool, snake_case(tool))).collect();
    // Of two that come out the same, the one that needed no change keeps the plain name.
    tools.sort_by_key(|(tool, fitted)| (tool != fitted, *tool));
    tools.dedup();
    let mut taken = BTreeSet::new();
    let name_of = |(tool, fitted): (&'a str, String)| {
        let mut name = format!("{prefix}_{fitted}");
        if fitted.is_empty() || name.parse::<ToolName>().is_err() || taken.contains(&name) {
            let hash = hex::encode(&Sha256::digest(tool)[..3]);
            name.truncate(ToolName::MAX_CHARS - hash.len() - 1);
            name = format!("{}_{hash}", name.trim_end_matches('_'));
        }
        taken.insert(name.clone()).then_some((tool, name))
    };
    tools.into_iter().filter_map(name_of).collect()
}

fn snake_case(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii(), " ").to_snake_case()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn names(plugin: &str, tools: &[&str]) -> Vec<String> {
        let offered = offered(&plugin.parse().unwrap(), tools);
        tools.iter().map(|tool| offered[tool].clone()).collect()
    }

    #[test]
    fn a_name_is_the_plugins_and_the_tools_in_snake_case() {
        assert_eq!(
            names("Market", &["getPrice", "get-sum", "items.list", "HTTPStatus", "x"]),
            ["get_price", "get_sum", "items_list", "http_status", "x"]
                .map(|it| format!("market_{it}"))
        );
        assert_eq!(names("Hello MCP", &["go"]), ["hello_mcp_go"]);
        assert_eq!(names("7 Seas", &["go"]), ["mcp_7_seas_go"]);
    }

    #[test]
    fn a_name_that_is_taken_or_does_not_fit_ends_in_a_hash() {
        let [camel, snake, japanese] = &names("M", &["getPrice", "get_price", "価格"])[..] else {
            panic!()
        };
        assert_eq!(snake, "m_get_price");
        assert_eq!((&camel[..12], camel.len()), ("m_get_price_", 18));
        assert_eq!((&japanese[..2], japanese.len()), ("m_", 8));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_names_become_distinct_tool_names_in_any_order(
            plugin in "[aB1._-]{1,64}",
            tools in prop::collection::btree_set("[aAb_ .é]{0,3}|[ab]{60,70}", 0..12),
        ) {
            let plugin = plugin.parse().unwrap();
            let mut tools: Vec<_> = tools.iter().map(String::as_str).collect();
            let names = offered(&plugin, &tools);
            let fitting: BTreeSet<_> = names.values().flat_map(|it| it.parse::<ToolName>()).collect();
            prop_assert_eq!(fitting.len(), tools.len());
            tools.reverse();
            prop_assert_eq!(offered(&plugin, &tools), names);
        }
    }
}
