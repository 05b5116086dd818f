//! The app's requests, from the line that brings one to the line that answers it.
//!
//! rmcp knows no batches, and would run a request that is sent again a second time.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use serde_json::Value;
use serde_json::value::RawValue;
use xivmcp_messages::wire;

use crate::mcp::message::{CallExtras, MessageHead, invalid_request};

/// Requests without an answer, counting each time that one was sent.
const MAX_UNANSWERED: usize = 1024;
/// A call that comes again later than this is a new one.
const ANSWER_KEPT_FOR: Duration = Duration::from_mins(10);
const MAX_KEPT_ANSWERS: usize = 64;

#[derive(Default)]
pub struct Requests {
    /// Messages for the server, oldest first.
    pub received: VecDeque<ClientJsonRpcMessage>,
    /// Whole lines for stdout.
    pub output: String,
    open: HashMap<RequestId, OpenRequest>,
    /// The last calls' answers, in case one is sent again.
    kept: VecDeque<KeptAnswer>,
    hasher: RandomState,
    admitted: u64,
}

struct OpenRequest {
    /// The id by which the server knows it. The app may use its own again as soon as it has
    /// cancelled, and the cancelled request's answer must not then pass for the new one's.
    inner_id: RequestId,
    /// A hash of what it asks for.
    content: u64,
    keep_answer: bool,
    /// One for each time that it was sent.
    replies: Vec<Arc<Reply>>,
}

struct KeptAnswer {
    id: RequestId,
    content: u64,
    json: String,
    at: Instant,
}

/// What answers one line of input. It is written when the last request in that line lets go of it.
struct Reply {
    is_batch: bool,
    answers: Mutex<Vec<String>>,
}

impl Reply {
    fn add(&self, answer: &ServerJsonRpcMessage) {
        self.answers.lock().push(to_json(answer));
    }
}

impl Requests {
    /// Takes a line from the app.
    pub fn receive(&mut self, line: &[u8]) {
        let line = wire::replace_lone_surrogates(line);
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let batch = serde_json::from_slice::<Vec<&RawValue>>(json).ok();
        let batch = batch.filter(|messages| !messages.is_empty());
        let reply = Arc::new(Reply { is_batch: batch.is_some(), answers: Mutex::default() });
        match batch {
            Some(messages) if messages.len() > MAX_UNANSWERED => {
                let why = format!("A batch holds at most {MAX_UNANSWERED} messages. Split it.");
                self.write(&to_json(&invalid_request(why, None)));
            }
            Some(messages) => {
                messages.iter().for_each(|it| self.receive_message(it.get().as_bytes(), &reply));
            }
            None if json.trim_ascii().is_empty() => {}
            None => self.receive_message(json, &reply),
        }
        self.release(reply);
    }

    /// Takes a message from the server.
    pub fn send(&mut self, mut message: ServerJsonRpcMessage) {
        let id = match &mut message {
            JsonRpcMessage::Response(response) => Some(&mut response.id),
            JsonRpcMessage::Error(error) => error.id.as_mut(),
            _ => None,
        };
        let Some(id) = id else { return self.write(&to_json(&message)) };
        // A request that is no longer open was cancelled, and gets no answer.
        let Some((outer_id, _)) = self.open.iter().find(|(_, open)| open.inner_id == *id) else {
            return;
        };
        let outer_id = outer_id.clone();
        *id = outer_id.clone();
        for reply in self.close(&outer_id, &message).into_iter().flatten() {
            reply.add(&message);
            self.release(reply);
        }
    }

    /// Answers a line that could not be read, whichever request's id it shows.
    pub fn refuse(&mut self, why: String, id: Option<RequestId>) {
        self.write(&to_json(&invalid_request(why, id)));
    }

    fn receive_message(&mut self, json: &[u8], reply: &Arc<Reply>) {
        let mut message = match parse(json) {
            Ok(message) => message,
            Err(error) => return reply.add(&error),
        };
        match &mut message {
            JsonRpcMessage::Request(request) => {
                match self.admit(&request.id, &request.request, json, reply) {
                    Ok(Some(inner_id)) => request.id = inner_id,
                    Ok(None) => return,
                    Err(why) => {
                        return reply.add(&invalid_request(why.into(), Some(request.id.clone())));
                    }
                }
            }
            JsonRpcMessage::Notification(it) => {
                if let ClientNotification::CancelledNotification(cancelled) = &mut it.notification
                    && let Some(id) = &mut cancelled.params.request_id
                    && let Some(inner_id) = self.open.get(&*id).map(|open| open.inner_id.clone())
                {
                    self.cancel(&std::mem::replace(id, inner_id));
                }
            }
            _ => {}
        }
        self.received.push_back(message);
    }

    /// Has `reply` get the request's answer. For a new request, it gives the id for the server.
    fn admit(
        &mut self,
        id: &RequestId,
        request: &ClientRequest,
        json: &[u8],
        reply: &Arc<Reply>,
    ) -> Result<Option<RequestId>, &'static str> {
        let is_subscription = request.method() == "subscriptions/listen";
        if reply.is_batch && is_subscription {
            return Err("A subscription never ends, so it cannot be in a batch. Send it alone.");
        }
        if self.open.values().map(|open| open.replies.len()).sum::<usize>() >= MAX_UNANSWERED {
            return Err("Too many requests are open. Wait for some to be answered.");
        }
        let message: Value = serde_json::from_slice(json).unwrap_or_default();
        let params = &message["params"];
        let content =
            self.hasher.hash_one((request.method(), &params["name"], &params["arguments"]));

        if let Some(open) = self.open.get_mut(id) {
            if open.content != content {
                return Err("Another request with this id is still open. Give each its own id.");
            }
            open.replies.push(reply.clone());
            return Ok(None);
        }
        self.kept.retain(|kept| kept.at.elapsed() < ANSWER_KEPT_FOR);
        if let Some(kept) = self.kept.iter().find(|it| it.id == *id && it.content == content) {
            reply.answers.lock().push(kept.json.clone());
            return Ok(None);
        }
        // Since 2026-07-28, whose requests each name their version, an answered id may be used anew.
        let may_reuse_id = params["_meta"].get("io.modelcontextprotocol/protocolVersion").is_some();
        let keep_answer = request.method() == "tools/call" && !may_reuse_id;
        self.admitted += 1;
        // A subscription's notifications name it by its id.
        let inner_id = match is_subscription {
            true => id.clone(),
            false => RequestId::String(format!("xivmcp-relay-{}", self.admitted).into()),
        };
        let replies = vec![reply.clone()];
        let open = OpenRequest { inner_id: inner_id.clone(), content, keep_answer, replies };
        self.open.insert(id.clone(), open);
        Ok(Some(inner_id))
    }

    /// A cancelled request gets no answer, but it may have acted, so it is not run again either.
    fn cancel(&mut self, id: &RequestId) {
        let why = "This request was cancelled, perhaps after it took effect. Check the game, and \
            give a new request a new id.";
        let replies = self.close(id, &invalid_request(why.into(), Some(id.clone())));
        replies.into_iter().flatten().for_each(|reply| self.release(reply));
    }

    /// Gives the replies that wait for the request, if it was open.
    fn close(&mut self, id: &RequestId, answer: &ServerJsonRpcMessage) -> Option<Vec<Arc<Reply>>> {
        let (id, OpenRequest { content, keep_answer, replies, .. }) = self.open.remove_entry(id)?;
        if keep_answer {
            self.kept.push_front(KeptAnswer {
                id,
                content,
                json: to_json(answer),
                at: Instant::now(),
            });
            self.kept.truncate(MAX_KEPT_ANSWERS);
        }
        Some(replies)
    }

    fn release(&mut self, reply: Arc<Reply>) {
        let Some(Reply { is_batch, answers }) = Arc::into_inner(reply) else { return };
        match answers.into_inner().join(",") {
            answers if answers.is_empty() => {}
            answers if is_batch => self.write(&format!("[{answers}]")),
            answer => self.write(&answer),
        }
    }

    fn write(&mut self, json: &str) {
        self.output.extend([json, "\n"]);
    }
}

fn to_json(message: &ServerJsonRpcMessage) -> String {
    serde_json::to_string(message).unwrap_or_default()
}

fn parse(json: &[u8]) -> Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>> {
    let head = MessageHead::read(json)?;
    let (stripped, raw_arguments) = head.split_raw_arguments(json).unzip();
    let parsed = serde_json::from_slice(stripped.as_deref().unwrap_or(json));
    let mut message: ClientJsonRpcMessage = parsed.map_err(|error| {
        let message =
            format!("The line is no MCP message ({error}). Send one JSON-RPC message a line.");
        if error.is_data() {
            invalid_request(message, head.id)
        } else {
            ServerJsonRpcMessage::error(ErrorData::parse_error(message, None), head.id)
        }
    })?;
    message.insert_extension(CallExtras { raw_arguments, ..CallExtras::default() });
    Ok(message)
}

#[cfg(test)]
mod tests {
    use rmcp::model::ServerResult;
    use serde_json::json;

    use super::*;

    fn buy(id: i64, item: &str) -> Value {
        let params = json!({"name": "buy", "arguments": {"item": item}});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
    }

    fn cancel(id: i64) -> Value {
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
    }

    fn done(id: i64) -> Value {
        json!({"jsonrpc": "2.0", "id": id, "result": {}})
    }

    impl Requests {
        /// How many messages reach the server, and what is written at once.
        fn given(&mut self, line: &Value) -> (usize, Vec<Value>) {
            self.receive(line.to_string().as_bytes());
            (self.received.drain(..).count(), self.written())
        }

        fn answered(&mut self, id: i64) -> Vec<Value> {
            self.answered_as(self.inner_id(id))
        }

        fn inner_id(&self, id: i64) -> RequestId {
            self.open[&RequestId::Number(id)].inner_id.clone()
        }

        fn answered_as(&mut self, inner_id: RequestId) -> Vec<Value> {
            self.send(JsonRpcMessage::response(ServerResult::empty(()), inner_id));
            self.written()
        }

        fn written(&mut self) -> Vec<Value> {
            let output = std::mem::take(&mut self.output);
            output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
        }

        #[track_caller]
        fn refuses(&mut self, line: &Value, words: &str) {
            let (received, written) = self.given(line);
            assert_eq!((received, written.len()), (0, 1));
            assert!(written[0].to_string().contains(words), "{written:?}");
        }
    }

    #[test]
    fn a_call_that_is_sent_again_runs_once_and_is_answered_each_time() {
        let mut requests = Requests::default();
        assert_eq!(requests.given(&buy(1, "ore")), (1, vec![]));
        assert_eq!(requests.given(&buy(1, "ore")), (0, vec![]));
        requests.refuses(&buy(1, "egg"), "still open");
        assert_eq!(requests.answered(1), [done(1), done(1)]);
        assert_eq!(requests.given(&buy(1, "ore")), (0, vec![done(1)]));

        assert_eq!(requests.given(&buy(1, "egg")), (1, vec![]));
        assert_eq!(requests.given(&cancel(1)), (1, vec![]));
        requests.refuses(&buy(1, "egg"), "was cancelled");
    }

    #[test]
    fn a_cancelled_id_is_free_at_once_and_its_late_answer_goes_to_nobody() {
        let mut requests = Requests::default();
        requests.given(&buy(1, "ore"));
        let cancelled = requests.inner_id(1);
        requests.given(&cancel(1));
        assert!(requests.open.is_empty());
        assert_eq!(requests.given(&buy(1, "egg")), (1, vec![]));
        assert!(requests.answered_as(cancelled).is_empty());
        assert_eq!(requests.answered(1), [done(1)]);
    }

    #[test]
    fn the_newest_protocol_may_use_an_answered_id_for_a_new_call() {
        let mut requests = Requests::default();
        let mut call = buy(1, "ore");
        call["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
        for _ in 0..2 {
            assert_eq!(requests.given(&call), (1, vec![]));
            assert_eq!(requests.answered(1), [done(1)]);
        }
    }

    #[test]
    fn a_batch_is_answered_as_one_list_when_its_last_request_ends() {
        let mut requests = Requests::default();
        let batch = json!([buy(1, "ore"), buy(2, "ore"), cancel(9), buy(3, "ore")]);
        assert_eq!(requests.given(&batch), (4, vec![]));
        assert!(requests.answered(3).is_empty() && requests.answered(1).is_empty());
        assert_eq!(requests.given(&cancel(2)), (1, vec![json!([done(3), done(1)])]));

        assert_eq!(requests.given(&json!([cancel(9)])), (1, vec![]));
        for line in [json!([]), json!([7]), json!([[buy(4, "ore")]])] {
            requests.refuses(&line, "-32600");
        }
    }

    #[test]
    fn what_is_open_and_what_is_kept_are_bounded() {
        let mut requests = Requests::default();
        requests.refuses(&json!(vec![7; MAX_UNANSWERED + 1]), "Split it");
        let ids = 0..MAX_UNANSWERED as i64;
        ids.clone().for_each(|id| assert_eq!(requests.given(&buy(id, "ore")).0, 1));
        requests.refuses(&buy(0, "ore"), "Too many");
        ids.for_each(|id| assert_eq!(requests.answered(id), [done(id)]));
        assert_eq!((requests.open.len(), requests.kept.len()), (0, MAX_KEPT_ANSWERS));
    }
}
