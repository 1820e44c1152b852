//! Delivers a notice to a webhook, to a command, or to both.
//!
//! A webhook's URL is its password, so no message here contains it.

use std::process::Stdio;
use std::time::Duration;

use reqwest::{StatusCode, Url};
use tokio::io::AsyncWriteExt;

use crate::model::error::Error;

const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(15);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
/// Only a 429 is tried again. After any other failure the message may have been posted, and the next sweep repeats it.
const ATTEMPTS: usize = 4;
/// Discord's limit.
const LONGEST_TEXT: usize = 2000;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Channels {
    url: Option<Url>,
    command: Option<String>,
}

impl Channels {
    pub fn new(url: Option<&str>, command: Option<String>) -> Result<Self, Error> {
        let parse = |text: &str| Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let unusable = || {
            Error::usage(
                "the notify URL is not an http or https URL",
                "check --notify-url, TEARDOWN_NOTIFY_URL or the config's notify-url",
            )
        };
        Ok(Self { url: url.map(|text| parse(text).ok_or_else(unusable)).transpose()?, command })
    }

    /// `text` is the field of that name in `json`. An error is why the notice is not known to have arrived.
    pub async fn send(&self, json: &str, text: &str) -> Result<(), String> {
        if let Some(url) = &self.url {
            match post(url, json).await? {
                // Google Chat refuses fields that it does not know, and Discord a long text.
                StatusCode::BAD_REQUEST => {
                    for piece in pieces(text) {
                        delivery(post(url, &serde_json::json!({ "text": piece }).to_string()).await?)?;
                    }
                }
                status => delivery(status)?,
            }
        }
        if let Some(command) = &self.command {
            let running = tokio::time::timeout(COMMAND_TIMEOUT, run(command, json)).await;
            running.map_err(|_| format!("the notify command did not end within {}s", COMMAND_TIMEOUT.as_secs()))??;
        }
        Ok(())
    }
}

/// Whole lines, as many to a piece as fit.
fn pieces(text: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for line in text.lines() {
        match pieces.last_mut() {
            Some(piece) if piece.len() + line.len() < LONGEST_TEXT => *piece += &format!("\n{line}"),
            _ => pieces.push(line.to_owned()),
        }
    }
    pieces
}

fn delivery(status: StatusCode) -> Result<(), String> {
    match status {
        StatusCode::ACCEPTED => {
            Err("the webhook answered HTTP 202, as Teams does before it has tried to post. Use --notify-command for it"
                .to_owned())
        }
        status if status.is_success() => Ok(()),
        status => Err(format!("the webhook answered HTTP {}", status.as_u16())),
    }
}

async fn post(url: &Url, json: &str) -> Result<StatusCode, String> {
    let client = reqwest::Client::builder().timeout(WEBHOOK_TIMEOUT).redirect(reqwest::redirect::Policy::none());
    let client = client.user_agent("teardown").build().map_err(|error| error.without_url().to_string())?;
    for _ in 0..ATTEMPTS {
        let request = client.post(url.clone()).header("content-type", "application/json").body(json.to_owned());
        let reply = request.send().await.map_err(|error| {
            if error.is_timeout() { "the webhook did not answer in time" } else { "the webhook could not be reached" }
        })?;
        match reply.status() {
            StatusCode::TOO_MANY_REQUESTS => {
                let seconds = reply.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(1)).min(LONGEST_PAUSE)).await;
            }
            status => return Ok(status),
        }
    }
    Err(format!("the webhook answered HTTP 429 to {ATTEMPTS} attempts"))
}

async fn run(command: &str, json: &str) -> Result<(), String> {
    let mut shell = tokio::process::Command::new("sh");
    // Its output must not mix with the sweep's result.
    shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::null()).kill_on_drop(true);
    let mut child = shell.spawn().map_err(|error| format!("the notify command could not be started: {error}"))?;
    if let Some(mut stdin) = child.stdin.take() {
        // A command need not read its input. Its exit code says whether it has delivered the notice.
        let _ = stdin.write_all(format!("{json}\n").as_bytes()).await;
    }
    let status = child.wait().await.map_err(|error| error.to_string())?;
    if status.success() { Ok(()) } else { Err(format!("the notify command failed ({status})")) }
}
