//! What other programs send.

#[path = "../../../host/src/servers/result.rs"]
mod call_result;

use serde_json::Value;
use xivmcp::stdio::requests::Requests;
use xivmcp::window::{Event, View};
use xivmcp_actors::Reader;
use xivmcp_actors::scheduler::Draft;
use xivmcp_messages::limits::GROUP_NESTING;
use xivmcp_messages::player::Action;
use xivmcp_messages::wire::{self, Frame, Outline, UnknownKeys, plugin};

/// Whatever is read, or sent back about it, is one line that reads again. An error's size is bounded.
pub fn ipc_line(line: &[u8]) {
    Outline::of(line).call_end();
    for reader in [Reader::BeforeHello, Reader::Plugin, Reader::PluginInGame, Reader::Game] {
        reader.line(line);
    }
    let (Ok(frame) | Err(frame)) = Frame::parse(line);
    let written = serde_json::to_vec(&frame).unwrap();
    assert!(!written.contains(&b'\n') && Frame::parse(&written).is_ok());
    if let Frame::Request { id, .. } = &frame {
        assert!(!id.is_string() || wire::request_id_in(&written) == *id);
    }
    if let Frame::Request { params, .. } | Frame::Notification { params, .. } = frame {
        for method in plugin::Request::METHODS {
            let mut unknown = UnknownKeys::default();
            let error = plugin::Request::read(method, &params, &mut unknown).err();
            assert!(error.is_none_or(|error| error.message.len() < 2000));
            assert!(unknown.sentences(method, "key").concat().len() < 8000);
        }
    }
}

/// An action that was read can be written out and read again, with no unknown key.
pub fn action(json: &[u8]) {
    if let Ok((action, _)) = Action::read(json) {
        let again = Action::read(&serde_json::to_vec(&action).unwrap());
        assert!(again.is_ok_and(|(_, warnings)| warnings.is_empty()));
    }
}

/// The input is a window's view or an event. What is read of it goes to a renderer, and comes back.
pub fn window(text: &str) {
    let view = View::read(Some(text));
    assert_eq!(View::read(Some(&view.write())), view);
    if let Ok(event) = Event::read(text) {
        assert!(Event::read(&event.write()).is_ok());
    }
}

/// A step without problems is a call or a group, and groups nest within their limit.
pub fn step(json: &[u8]) {
    fn depth(draft: &Draft) -> usize {
        draft.steps.iter().chain(&draft.otherwise).map(|it| 1 + depth(it)).max().unwrap_or(0)
    }
    let Ok(written) = serde_json::from_slice::<Value>(json) else { return };
    let draft = Draft::read(&written.into());
    assert!(depth(&draft) <= GROUP_NESTING);
    if draft.all().iter().all(|it| it.problems.is_empty()) {
        assert!(draft.all().iter().all(|it| it.step.tool.is_empty() != it.steps.is_empty()));
    }
}

/// The input is what an AI app writes to the relay. All that is written back is lines of JSON.
pub fn mcp_lines(input: &[u8]) {
    let mut requests = Requests::default();
    input.split(|byte| *byte == b'\n').for_each(|line| requests.receive(line));
    assert!(requests.output.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}

/// The input is an MCP server's result. A failure stays one, and a result can be passed on.
pub fn server_result(json: &[u8]) {
    let Ok(result) = serde_json::from_slice::<Value>(json) else { return };
    if let Ok(value) = call_result::read(&result) {
        assert!(result["isError"] != true && !wire::exceeds_nesting(value.to_string().as_bytes()));
    }
}
