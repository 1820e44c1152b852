//! Watches a node's instance metadata for a spot interruption, and marks the Node. It deletes nothing.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::{Kube, NODES, text};
use crate::model::failure::{Failure, Result};
use crate::model::marks;
use crate::model::node::{Node, TERMINATING};

const TIMEOUT: Duration = Duration::from_secs(2);
const TOKEN_SECONDS: &str = "3600";
/// How the condition's message begins when the instance will come back.
pub const ONLY_PAUSED: &str = "EC2 will stop";

const CORDONED: &str = "teardown/cordoned-while-stopped";

pub struct Notice {
    terminates: bool,
    time: String,
}

impl Notice {
    pub fn terminates(&self) -> bool {
        self.terminates
    }
}

pub struct Metadata {
    endpoint: String,
    client: reqwest::Client,
    token: Option<String>,
}

impl Metadata {
    pub fn new(endpoint: &str) -> reqwest::Result<Self> {
        let client = reqwest::Client::builder()
            .no_proxy()
            .timeout(TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([])
            .build()?;
        Ok(Self { endpoint: endpoint.trim_end_matches('/').to_owned(), client, token: None })
    }

    async fn ask(&mut self) -> reqwest::Result<reqwest::Response> {
        let token = match self.token.take() {
            Some(token) => token,
            None => {
                let request = self
                    .client
                    .put(format!("{}/latest/api/token", self.endpoint))
                    .header("X-aws-ec2-metadata-token-ttl-seconds", TOKEN_SECONDS);
                request.send().await?.error_for_status()?.text().await?
            }
        };
        let request = self.client.get(format!("{}/latest/meta-data/spot/instance-action", self.endpoint));
        let response = request.header("X-aws-ec2-metadata-token", token.trim()).send().await?;
        self.token = Some(token).filter(|_| response.status() != StatusCode::UNAUTHORIZED);
        Ok(response)
    }

    /// Any reply but a 404 or a well-formed notice is an error, never a notice.
    pub async fn notice(&mut self) -> std::result::Result<Option<Notice>, String> {
        let mut response = self.ask().await.map_err(|error| error.to_string())?;
        if response.status() == StatusCode::UNAUTHORIZED {
            response = self.ask().await.map_err(|error| error.to_string())?;
        }
        match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::OK => {
                let body: Value = response.json().await.unwrap_or_default();
                match text(&body, "/action") {
                    action @ ("terminate" | "stop" | "hibernate") => {
                        Ok(Some(Notice { terminates: action == "terminate", time: text(&body, "/time").to_owned() }))
                    }
                    _ => Err("the reply is not a notice".to_owned()),
                }
            }
            status => Err(format!("it answered {status}")),
        }
    }
}

pub async fn mark(kube: &Kube, name: &str, notice: &Notice) -> Result<()> {
    let missing = || Failure::fatal("kubernetes:get", "NotFound", format!("there is no node {name}"));
    let node: Node = serde_json::from_value(kube.get(NODES, name).await?.ok_or_else(missing)?).unwrap_or_default();
    // A stop that was never taken back must not hide a real termination.
    if node.is(TERMINATING).is_some_and(|condition| !(notice.terminates && condition.message.starts_with(ONLY_PAUSED)))
    {
        return Ok(());
    }
    let now = marks::time(Timestamp::now());
    let condition = json!({
        "type": TERMINATING,
        "status": "True",
        "reason": "TerminationRequested",
        "message": format!("{} this spot instance at {}", if notice.terminates { "EC2 will terminate" } else { ONLY_PAUSED }, notice.time),
        "lastHeartbeatTime": now,
        "lastTransitionTime": now,
    });
    kube.patch_status(NODES, name, &json!({"status": {"conditions": [condition]}})).await.map(drop)
}

/// Takes back the condition of an instance that was only stopped, and is running again.
pub async fn clear(kube: &Kube, name: &str) -> Result<()> {
    let node: Node =
        kube.get(NODES, name).await?.and_then(|node| serde_json::from_value(node).ok()).unwrap_or_default();
    if !node.is(TERMINATING).is_some_and(|condition| condition.message.starts_with(ONLY_PAUSED)) {
        return Ok(());
    }
    let now = marks::time(Timestamp::now());
    let condition = json!({"type": TERMINATING, "status": "False", "reason": "Resumed", "message": "", "lastHeartbeatTime": now, "lastTransitionTime": now});
    kube.patch_status(NODES, name, &json!({"status": {"conditions": [condition]}})).await.map(drop)
}

/// Records that the cordon is the reaper's. `node` is as it was before the drain, so a person's cordon stays theirs.
pub async fn note_cordon(kube: &Kube, node: &Node) -> Result<()> {
    if node.spec.unschedulable {
        return Ok(());
    }
    kube.merge(NODES, &node.metadata.name, &json!({"metadata": {"annotations": {CORDONED: "true"}}})).await.map(drop)
}

pub fn has_resumed(node: &Node) -> bool {
    node.is(TERMINATING).is_none() && node.metadata.annotations.contains_key(CORDONED)
}

pub async fn reopen(kube: &Kube, node: &Node) -> Result<()> {
    let patch = json!({"metadata": {"annotations": {CORDONED: null}}, "spec": {"unschedulable": false}});
    kube.merge(NODES, &node.metadata.name, &patch).await.map(drop)
}
