//! Turns the result of `tools/call` into a plugin's result or error.

use serde_json::{Value, json};
use xivmcp_messages::text::line;
use xivmcp_messages::wire::{exceeds_nesting, too_deep};

/// The key under which an object names the content that could not be passed on.
const LEFT_OUT: &str = "_leftOut";

/// Its `structuredContent`, else its text, as a JSON value if it is one.
pub fn read(result: &Value) -> Result<Value, String> {
    let (mut texts, mut left_out) = (Vec::new(), Vec::new());
    let blocks = match &result["content"] {
        Value::Array(blocks) => blocks.as_slice(),
        Value::Null => &[],
        one => std::slice::from_ref(one),
    };
    for block in blocks {
        match [&block["text"], &block["resource"]["text"], block]
            .into_iter()
            .find_map(Value::as_str)
        {
            Some(text) => texts.push(text),
            None => left_out.push(describe(block)),
        }
    }
    let text = texts.join("\n");
    let value = match &result["structuredContent"] {
        Value::Null if blocks.is_empty() => Value::Null,
        Value::Null => serde_json::from_str(&text).unwrap_or_else(|_| json!(text)),
        structured => structured.clone(),
    };
    let as_text = |text: String| {
        let notices = left_out.iter().map(|what| format!("[Left out: {what}]"));
        let lines: Vec<_> =
            Some(text).filter(|it| !it.is_empty()).into_iter().chain(notices).collect();
        lines.join("\n")
    };
    match value {
        Value::Null if result["isError"] == true => Err("It failed, and gave no reason.".into()),
        value if result["isError"] == true => {
            Err(as_text(if blocks.is_empty() { value.to_string() } else { text }))
        }
        value if exceeds_nesting(value.to_string().as_bytes()) => {
            Err(format!("It ran, but its result cannot be passed on. {}", too_deep()))
        }
        value if left_out.is_empty() => Ok(value),
        Value::Object(mut fields) => {
            fields.insert(LEFT_OUT.into(), json!(left_out));
            Ok(fields.into())
        }
        Value::String(text) => Ok(as_text(text).into()),
        value => Ok(as_text(value.to_string()).into()),
    }
}

/// Names content that is no text: `image (image/png)`, `resource_link (file:///a.csv)`.
fn describe(block: &Value) -> String {
    let about = block.get("resource").unwrap_or(block);
    let facts: Vec<_> = ["uri", "mimeType"].iter().filter_map(|key| about[key].as_str()).collect();
    let kind = block["type"].as_str().unwrap_or("unknown content");
    line(
        &if facts.is_empty() { kind.into() } else { format!("{kind} ({})", facts.join(", ")) },
        500,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_its_structured_content_else_its_text_and_names_the_rest() {
        let text = |text: &str| json!({"type": "text", "text": text});
        let image = json!({"type": "image", "data": "AA==", "mimeType": "image/png"});
        let file = json!({"type": "resource", "resource": {"uri": "a:b", "text": "inside"}});
        let failed = |words: &str| Err(words.to_owned());
        let cases = [
            (json!({"content": [text("x")], "structuredContent": {"a": 1}}), Ok(json!({"a": 1}))),
            (json!({"content": [text(" [1, 2]\n")]}), Ok(json!([1, 2]))),
            (
                json!({"content": [text("18014398509481985")]}),
                Ok(json!(18_014_398_509_481_985_u64)),
            ),
            (json!({"content": [text("18 gil"), file]}), Ok(json!("18 gil\ninside"))),
            (json!({"content": []}), Ok(json!(null))),
            (json!({"content": [image]}), Ok(json!("[Left out: image (image/png)]"))),
            (json!({"content": [text("7"), {"type": "video"}]}), Ok(json!("7\n[Left out: video]"))),
            (
                json!({"content": [image], "structuredContent": {"a": 1}}),
                Ok(json!({"a": 1, "_leftOut": ["image (image/png)"]})),
            ),
            (json!({"content": [text("No such item")], "isError": true}), failed("No such item")),
            (
                json!({"content": [text("null")], "isError": true}),
                failed("It failed, and gave no reason."),
            ),
            (json!({"structuredContent": {"code": 4}, "isError": true}), failed(r#"{"code":4}"#)),
        ];
        for (result, expected) in cases {
            assert_eq!(read(&result), expected, "{result}");
        }
        let deep = "[".repeat(65) + &"]".repeat(65);
        assert!(read(&json!({"content": [text(&deep)]})).unwrap_err().contains("nests deeper"));
    }
}
