//! What the pages for plugin authors show is what runs.

use serde_json::{Value, json};

use crate::harness::{Host, Peer};

/// The bodies of a page's code blocks in that language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn the_code_in_the_guides_is_from_an_example_or_a_sample() {
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let sources = squeezed(concat!(
        include_str!("../../host/sdk/python/examples/roll.py"),
        include_str!("../../host/sdk/python/examples/pantry.py"),
        include_str!("../../host/sdk/rust/examples/dice.rs"),
        include_str!("../../host/src/samples/hello.rs"),
        include_str!("../../host/src/samples/miner.rs"),
    ));
    for (page, language) in [
        (include_str!("../../docs/plugins.md"), "python"),
        (include_str!("../../docs/rust.md"), "rust"),
    ] {
        let shown: Vec<_> = blocks(page, language).collect();
        assert!(!shown.is_empty());
        for code in shown {
            assert!(sources.contains(&squeezed(code)), "no source has: {code}");
        }
    }
}

#[tokio::test]
async fn each_deed_on_the_practice_page_can_be_done_in_turn() {
    let host = Host::trusting_demo().await;
    host.mcp().call("set_map_flag", json!({ "zone": "140", "x": 27, "y": 17.2 })).await.ok();
    let spans = include_str!("../../docs/practice.md").split('`');
    for deed in spans.filter(|span| span.starts_with(r#"{"deed""#)) {
        host.play(serde_json::from_str(deed).unwrap()).await;
    }
    assert_eq!(host.world().await["linkListsItems"], false, "the last deed was reached");
}

/// Plays the page's conversation, learning the ids that the host makes up.
struct Conversation {
    plugin: Peer,
    ids: Vec<(String, String)>,
}

impl Conversation {
    async fn say(&self, line: &str) {
        let line = self.ids.iter().fold(line.to_owned(), |line, (name, id)| line.replace(name, id));
        self.plugin.write(line + "\n").await;
    }

    async fn expect(&mut self, line: &str) {
        let shown: Value = serde_json::from_str(line).unwrap();
        if let Some(method) = shown["method"].as_str() {
            let heard = self.plugin.next(method).await;
            return self.compare(&shown, &heard);
        }
        match self.plugin.response(shown["id"].clone()).await {
            Ok(result) => self.compare(&shown["result"], &result),
            Err(error) => assert!(shown["error"].is_object(), "{line} was refused: {error}"),
        }
    }

    fn compare(&mut self, shown: &Value, heard: &Value) {
        match (shown, heard) {
            (Value::Object(fields), Value::Object(_)) => {
                fields.iter().for_each(|(name, value)| self.compare(value, &heard[name]));
            }
            (Value::String(name), Value::String(id)) if ["CALL", "APPROVAL"].contains(&&**name) => {
                self.ids.push((name.clone(), id.clone()));
            }
            _ => assert_eq!(shown, heard),
        }
    }
}

#[tokio::test]
async fn the_conversation_on_the_protocol_page_goes_as_shown() {
    let host = Host::demo().await;
    let mut conversation = Conversation { plugin: host.connect().await, ids: Vec::new() };
    let mut call = None;
    for line in blocks(include_str!("../../docs/ipc.md"), "text").flat_map(|it| it.trim().lines()) {
        match line.split_at(2) {
            ("> ", line) => conversation.say(line).await,
            ("< ", line) => conversation.expect(line).await,
            _ => {
                if call.is_none() {
                    host.enable("Shop").await;
                    call = Some(host.mcp().start_call("shop_buy", json!({ "count": 3 })));
                }
                host.answer("once").await;
            }
        }
    }
    assert_eq!(call.unwrap().await.unwrap().ok()["result"], json!({ "bought": 3 }));
}
