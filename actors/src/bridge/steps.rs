//! What each step of a bridge's tool does.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::limits::BRIDGE_ROWS;
use xivmcp_messages::text::{grouped, line, quoted};
use xivmcp_messages::wire::game::GameRequest;
use xivmcp_messages::wire::gates::CallGate;
use xivmcp_messages::wire::lookup::{FindDuty, FindItem, FindQuest, Matches, Searchable};

use super::call::{Call, Failure};
use super::format::{Entries, Step, Text};
use super::gate_call::GateCall;
use crate::expression;
use crate::game_link::GameError;

/// The pause between two rounds of an `Until`.
const ROUND_INTERVAL: Duration = Duration::from_millis(500);
/// How long an `Until` waits for a game that does not answer, or a character that is away.
const OUTAGE_LIMIT: Duration = Duration::from_mins(30);

impl Call<'_> {
    pub fn steps<'s>(&'s mut self, steps: &'s [Step]) -> BoxFuture<'s, Result<(), Failure>> {
        async move {
            for step in steps {
                self.step(step).await?;
            }
            Ok(())
        }
        .boxed()
    }

    pub async fn step(&mut self, step: &Step) -> Result<(), Failure> {
        let (name, value) = match step {
            Step::Read(name, call) => (name, self.call_gate(call, false).await?),
            Step::Let(name, source) => (name, self.evaluate(source).await?),
            Step::Add(name, row) => (name, self.with_row(name, row).await?),
            Step::FindItem(name, it) => (name, self.find(it, |search| FindItem { search }).await?),
            Step::FindDuty(name, it) => (name, self.find(it, |search| FindDuty { search }).await?),
            Step::FindQuest(name, it) => {
                (name, self.find(it, |search| FindQuest { search }).await?)
            }
            Step::Do(call) => return self.call_gate(call, true).await.map(drop),
            Step::Require(condition, _) if self.holds(condition).await? => return Ok(()),
            Step::Require(_, message) => return Err(Failure::Final(self.message(message).await?)),
            Step::Progress(message) => return self.report(message).await,
            Step::If(condition, steps) if self.holds(condition).await? => {
                return self.steps(steps).await;
            }
            Step::If(..) => return Ok(()),
            Step::Each(name, source, steps) => return self.each(name, source, steps).await,
            Step::Until(condition, steps) => return self.until(condition, steps).await,
        };
        self.values.set(name, value);
        Ok(())
    }

    async fn call_gate(&mut self, text: &str, action: bool) -> Result<Value, Failure> {
        let call = GateCall::parse(text, action)?;
        let args = match call.args.as_str() {
            "[]" => json!([]),
            source => self.evaluate(source).await?,
        };
        let name = &call.gate.gate;
        let result = match self.game().request(&CallGate { gate: call.gate.clone(), args }).await {
            Ok(answer) => answer.result,
            Err(GameError::Refused(why)) => {
                return Err(
                    self.unexpected(&format!("{name} failed: {}.", why.trim_end_matches('.')))
                );
            }
            Err(GameError::Unable) => {
                return Err(Failure::Final(
                    "The game link calls no gates. Update the xivmcp plugin.".into(),
                ));
            }
            Err(error) => return Err(error.into()),
        };
        let Some(wanted) = call.unmet_type(&result) else { return Ok(result) };
        let given = line(&result.to_string(), 60);
        Err(self.unexpected(&format!("{name} answered {given}, which is no {wanted}.")))
    }

    async fn find<T, R>(&mut self, source: &str, request: fn(String) -> R) -> Result<Value, Failure>
    where
        T: Searchable + Serialize,
        R: GameRequest<Reply = Matches<T>>,
    {
        let search = as_text(self.evaluate(source).await?);
        let found = self.game().request(&request(search.clone())).await?;
        Ok(json!(found.one(&search)?))
    }

    async fn with_row(&mut self, name: &str, row: &Entries<Text>) -> Result<Value, Failure> {
        let row = self.row(row).await?;
        let mut rows = match self.values.take(name) {
            Value::Array(rows) => rows,
            _ => Vec::new(),
        };
        rows.push(row);
        within_limit(name, rows).map(Value::Array)
    }

    pub async fn row(&mut self, fields: &Entries<Text>) -> Result<Value, Failure> {
        let mut row = Map::new();
        for (key, source) in fields.iter() {
            row.insert(key.to_string(), self.evaluate(source).await?);
        }
        Ok(row.into())
    }

    async fn each(&mut self, name: &str, source: &str, steps: &[Step]) -> Result<(), Failure> {
        let entry = |(key, value): (String, Value)| json!({"key": key, "value": value});
        let elements = match self.evaluate(source).await? {
            Value::Array(elements) => elements,
            Value::Object(entries) => entries.into_iter().map(entry).collect(),
            _ => return Err(self.unexpected(&format!("{} is no list or map.", quoted(source)))),
        };
        for element in within_limit(source, elements)? {
            self.values.set(name, element);
            self.steps(steps).await?;
        }
        Ok(())
    }

    async fn until(&mut self, condition: &str, steps: &[Step]) -> Result<(), Failure> {
        let mut last_round = Instant::now();
        loop {
            match self.round(condition, steps).await {
                Ok(true) => return Ok(()),
                Ok(false) => last_round = Instant::now(),
                Err(Failure::ForNow(_)) if last_round.elapsed() < OUTAGE_LIMIT => {}
                // Nor does an `Until` around this one wait any longer.
                Err(failure) => return Err(Failure::Final(failure.to_string())),
            }
            sleep(ROUND_INTERVAL).await;
        }
    }

    async fn round(&mut self, condition: &str, steps: &[Step]) -> Result<bool, Failure> {
        if !self.stopping && !self.values.has_same_character() {
            let why = "The character has logged out.".to_owned();
            let may_relog =
                self.tool.capabilities.iter().any(|it| it.parse() == Ok(Capability::Login));
            return Err(if may_relog { Failure::ForNow(why) } else { Failure::Final(why) });
        }
        self.steps(steps).await?;
        self.holds(condition).await
    }

    async fn report(&mut self, message: &str) -> Result<(), Failure> {
        let text = self.message(message).await?;
        if text != self.last_progress {
            let progress = json!({"callId": self.id, "text": text});
            self.connection.ask("ReportProgress", progress).await.ok();
            self.last_progress = text;
        }
        Ok(())
    }

    async fn evaluate(&mut self, source: &str) -> Result<Value, Failure> {
        let outcome = self.values.apply(source, expression::evaluate).await;
        outcome.map_err(|why| self.unexpected(&why))
    }

    async fn holds(&mut self, condition: &str) -> Result<bool, Failure> {
        let outcome = self.values.apply(condition, expression::is_true).await;
        outcome.map_err(|why| self.unexpected(&why))
    }

    async fn message(&mut self, text: &str) -> Result<String, Failure> {
        let outcome =
            self.values.apply(text, |text, scope| expression::expand(&text.into(), scope));
        outcome.await.map(as_text).map_err(|why| self.unexpected(&why))
    }
}

fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn within_limit(name: &str, rows: Vec<Value>) -> Result<Vec<Value>, Failure> {
    if rows.len() > BRIDGE_ROWS {
        let limit = grouped(BRIDGE_ROWS as u64);
        return Err(Failure::Final(format!(
            "{} has over {limit} entries. Ask for less.",
            quoted(name)
        )));
    }
    Ok(rows)
}
