//! How a call ended, as the assistant is told. Some apps read only the text and some only the
//! structured content, so each says all.

use serde_json::json;
use xivmcp_messages::call::{AssistantReply, CallReply, Outcome, cut_result};
use xivmcp_messages::effect::details;
use xivmcp_messages::job::JobView;
use xivmcp_messages::limits::RESULT_CHARS;
use xivmcp_messages::text;

pub(super) fn of_call(reply: CallReply) -> AssistantReply {
    let CallReply { id, plugin, outcome, flagged } = reply;
    let error = outcome.error().map(|words| words.to_string());
    let (mut text, mut structured) = match (outcome, &plugin) {
        (Outcome::Done(result), None) => (result.to_string(), result),
        (Outcome::Done(result), Some(plugin)) => {
            let mut structured = json!({"plugin": plugin, "callId": id});
            let text = match cut_result(&result) {
                None => {
                    let text = text::attributed(plugin, &result.to_string());
                    structured["result"] = result;
                    text
                }
                Some(start) => {
                    let words = text::attributed(plugin, &start);
                    structured["result"] = start.into();
                    structured["cut"] = true.into();
                    let limit = text::count(RESULT_CHARS, "character");
                    format!("The result was cut at {limit}.\n{words}")
                }
            };
            (text, structured)
        }
        _ => (
            error.clone().unwrap_or_default(),
            json!({"plugin": plugin, "callId": id, "error": error}),
        ),
    };
    if let Some(fields) = structured.as_object_mut().filter(|_| !flagged.is_empty()) {
        // The host's words go first, since the plugin's mark covers all that follows it.
        text = format!(
            "This call was flagged for what nothing had allowed: {}. Tell the player.\n{text}",
            details(&flagged)
        );
        fields.insert("flagged".to_owned(), json!(flagged));
    }
    AssistantReply { text, structured, is_error: error.is_some() }
}

pub(super) fn handed_over(job: &JobView) -> AssistantReply {
    let structured = json!({"job": job});
    let text = format!(
        "The call is still under way, and goes on as job {}. Do not call the tool again: follow it with get_job.\n{structured}",
        job.id
    );
    AssistantReply { text, structured, is_error: false }
}
