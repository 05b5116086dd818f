//! An AI app that sends text as it is, so that making the load takes little of the machine.

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use hyper::Request;
use serde_json::Value;

use super::{plugin, zeros};
use crate::host::Host;
use crate::load::{Era, Http};

const META: &str = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;

pub struct App(Http);

impl App {
    pub async fn connect(host: &Host) -> Result<Self> {
        Ok(Self(Http::connect(host.port, &host.secret("assistant.token")?).await?))
    }

    pub async fn many(host: &Host, count: usize) -> Result<Vec<Self>> {
        try_join_all((0..count).map(|_| Self::connect(host))).await
    }

    /// `fields` are those of the params, each with a comma after it.
    pub async fn request(&mut self, method: &str, name: &str, fields: &str) -> Result<String> {
        let head = Request::post("/mcp")
            .header("mcp-protocol-version", Era::Modern.version())
            .header("mcp-method", method)
            .header("mcp-name", name);
        let message = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{{fields}{META}}}}}"#
        );
        Ok(String::from_utf8(self.0.send(head, message).await?.1.into())?)
    }

    /// Calls a tool whose reply must hold `expected`.
    pub async fn call(&mut self, tool: &str, args: &str, expected: &str) -> Result<String> {
        let fields = format!(r#""name":"{tool}","arguments":{args},"#);
        let reply = self.request("tools/call", tool, &fields).await?;
        ensure!(reply.contains(expected), "{tool} did not give {expected}: {reply:.600}");
        Ok(reply)
    }

    /// Gives the arguments that name the job.
    pub async fn start_job(&mut self, steps: &[String]) -> Result<String> {
        let job = format!(r#"{{"name":"Strain","steps":[{}]}}"#, steps.join(","));
        let reply: Value = serde_json::from_str(&self.call("start_job", &job, SUCCESS).await?)?;
        let id = reply.pointer("/result/structuredContent/job/id").context("no job id")?;
        Ok(format!(r#"{{"id":{id}}}"#))
    }

    /// Runs a job to its end, whose steps each give a result of so many bytes.
    pub async fn job_with_results(&mut self, steps: usize, bytes: usize) -> Result<String> {
        let job = self.start_job(&vec![giving(bytes); steps]).await?;
        let wait = job.replace('}', r#","brief":true,"wait_seconds":30}"#);
        self.call("get_job", &wait, "completed").await?;
        Ok(job)
    }
}

pub const SUCCESS: &str = r#""isError":false"#;

/// A step with so many bytes of arguments.
pub fn step(tool: &str, bytes: usize) -> String {
    step_with(tool, &zeros(bytes))
}

pub fn step_with(tool: &str, list: &str) -> String {
    format!(r#"{{"tool":"{tool}","args":{{"list":{list}}}}}"#)
}

/// A step with so many bytes of result.
pub fn giving(bytes: usize) -> String {
    format!(r#"{{"tool":"{}","args":{{"bytes":{bytes}}}}}"#, plugin::GIVES)
}
