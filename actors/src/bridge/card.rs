//! What a bridge's card says about it.

use std::collections::BTreeSet;

use xivmcp_messages::overview::Note;
use xivmcp_messages::text::quoted;

use super::Bridge;
use super::folder::FOLDER;
use super::gate_call::GateCall;

/// So many of the longest names fit in one note.
const GATES_PER_NOTE: usize = 10;

/// That it is a bridge, who wrote it, and which gates it calls.
pub(super) fn about(bridge: &Bridge) -> Vec<Note> {
    let Bridge { target, definition, .. } = bridge;
    let origin = match &bridge.file {
        None => format!("It comes with xivmcp, and was written by {}.", definition.author),
        Some(file) => format!(
            "It is not part of xivmcp: it is the file {FOLDER}/{}, which names {} as its author.",
            file.name,
            quoted(&definition.author)
        ),
    };
    let steps = definition.tools.iter().flat_map(|(_, tool)| tool.steps());
    let gates: BTreeSet<_> = steps.filter_map(GateCall::of).map(|call| call.gate.gate).collect();
    let gates = Vec::from_iter(gates);
    let gates =
        gates.chunks(GATES_PER_NOTE).map(|some| format!("It calls the gates {}.", some.join(", ")));
    let what = format!("This is a bridge: xivmcp makes these tools by calling {target}. {origin}");
    [what].into_iter().chain(gates).map(Note::fact).collect()
}

/// The tools that cannot be stopped, and those whose stop leaves something behind.
pub(super) fn stopping(bridge: &Bridge) -> Vec<Note> {
    let acting = bridge.definition.tools.iter().filter(|(_, tool)| tool.acts());
    let notes = acting.filter_map(|(name, tool)| match &tool.stop_note {
        _ if tool.stop.is_empty() => Some(format!(
            "{name} cannot be stopped once it has started, not even by Stop everything."
        )),
        note => Some(format!("Stopping {name}: {}", note.as_ref()?)),
    });
    notes.map(Note::fact).collect()
}
