//! The limits that plugins, assistants and the window can reach. A refusal names the limit.
//!
//! The copies in the clients and in docs/ipc.md are generated: see `tests/limits.rs`.

use std::time::Duration;

/// One IPC line or MCP request.
pub const MESSAGE_BYTES: usize = 1024 * 1024;
/// The `id` of an IPC request, which its reply repeats.
pub const REQUEST_ID_BYTES: usize = 1024;
pub const JSON_NESTING: usize = 64;
pub const SCHEMA_BYTES: usize = 64 * 1024;
pub const RESULT_BYTES: usize = 256 * 1024;
pub const TOOLS_PER_PLUGIN: usize = 256;
/// So many direct calls, and as many steps of jobs.
pub const CALLS_PER_PLUGIN: usize = 64;
pub const CALLS_OF_OWN_TOOLS: usize = 256;
pub const QUESTIONS_PER_ASKER: usize = 16;
pub const STEPS_PER_JOB: usize = 1000;
pub const GROUP_NESTING: usize = 8;
pub const ROUNDS_PER_LOOP: usize = 10_000;
pub const RETRIES_PER_ROUND: usize = 100;
pub const UNFINISHED_JOBS_PER_OWNER: usize = 100;
pub const JOB_LOG_LINES: usize = 200;
/// One job's journal, results included.
pub const JOURNAL_BYTES: usize = 32 * 1024 * 1024;
/// Past either of these, finished jobs go before their seven days are over.
pub const FINISHED_JOBS: usize = 2000;
pub const FINISHED_JOBS_BYTES: usize = 128 * 1024 * 1024;
pub const SAVED_JOBS: usize = 50;
pub const SAVED_JOB_BYTES: usize = 64 * 1024;
pub const SAVED_JOB_NAME_CHARS: usize = 64;
pub const INPUTS_PER_SAVED_JOB: usize = 16;
pub const CONNECTED_PLUGINS: usize = 256;
pub const REMEMBERED_PLUGINS: usize = 1024;
pub const DEPENDENCIES_PER_PLUGIN: usize = 64;
pub const HELPERS_PER_TOOL: usize = 8;
pub const BRIDGE_FILES: usize = 64;
pub const BRIDGE_BYTES: usize = 64 * 1024;
/// Both of these fit on a bridge's card in full.
pub const TOOLS_PER_BRIDGE: usize = 20;
pub const GATES_PER_BRIDGE: usize = 100;
/// The longest list that a bridge's step goes through or builds.
pub const BRIDGE_ROWS: usize = 2000;
pub const SPENDING_APPROVALS: usize = 64;

/// How much of a plugin's words reaches the assistant, in characters.
pub const DESCRIPTION_CHARS: usize = 1500;
pub const SCHEMA_PROSE_CHARS: usize = 4000;
pub const RESULT_CHARS: usize = 30_000;

/// How long a plugin has to answer `Invoke`.
pub const INVOKE_ANSWER: Duration = Duration::from_secs(10);
/// How long an MCP server has to list its tools. One that `npx` starts is downloaded first.
pub const SERVER_START: Duration = Duration::from_secs(120);
/// How long the game link has to answer a request.
pub const GAME_ANSWER: Duration = Duration::from_secs(5);

/// The most text that one of the window's fields takes.
pub const INPUT_CHARS: usize = 4000;
/// How long a button ignores clicks after it appears, moves or changes its meaning.
pub const CLICK_GUARD_MS: usize = 700;
/// How long anything waits for the disk.
pub const DISK_ANSWER: Duration = Duration::from_secs(10);

/// `notify` shows this much of its text, this many times in a row for each asker, and then once an interval.
pub const NOTIFY_CHARS: usize = 300;
pub const NOTIFY_BURST: u32 = 20;
pub const NOTIFY_INTERVAL: Duration = Duration::from_secs(3);

pub const PROTECTED_ITEMS: usize = 5000;
pub const DAILY_CAPS: usize = 200;
/// The most gil at once that `me_while_playing` covers.
pub const GIL_WHILE_PLAYING: u64 = 10_000;
/// The most of one consumable at once that fighting or using the game's windows explains.
pub const CONSUMED_AT_ONCE: u64 = 5;
