//! Asks GitHub whether the run that made a cluster has finished. Anything but a clear yes spares it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::OnceCell;

use crate::engine::sweep::CiService;
use crate::rules::expiry::CiRun;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Whether the run has finished, if there is one, or why that is unknown.
type Answer = Result<Option<bool>, String>;

pub struct GitHub {
    api: String,
    token: Option<String>,
    answers: RefCell<HashMap<CiRun, Rc<OnceCell<Answer>>>>,
    client: OnceCell<Result<reqwest::Client, String>>,
}

/// A renamed repository redirects. The token goes to no other host.
fn within_the_host(attempt: reqwest::redirect::Attempt) -> reqwest::redirect::Action {
    let is_near = attempt.previous().len() < 5
        && attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
    if is_near { attempt.follow() } else { attempt.stop() }
}

impl GitHub {
    pub fn from_environment() -> Self {
        let variable =
            |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        Self {
            api: variable("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".to_owned()),
            token: variable("GITHUB_TOKEN"),
            answers: RefCell::default(),
            client: OnceCell::new(),
        }
    }

    async fn ask(&self, CiRun { repository, id }: &CiRun) -> Answer {
        let is_name = |part: &str| {
            part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
                && !part.trim_matches('.').is_empty()
        };
        let is_repository = repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        if !is_repository || id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err("its tags are not a repository and a run number".to_owned());
        }
        let build = async || {
            let builder = reqwest::Client::builder()
                .user_agent("teardown")
                .timeout(TIMEOUT)
                .redirect(reqwest::redirect::Policy::custom(within_the_host));
            builder.build().map_err(|error| error.to_string())
        };
        let client = self.client.get_or_init(build).await.clone()?;
        let mut request =
            client.get(format!("{}/repos/{repository}/actions/runs/{id}", self.api.trim_end_matches('/')));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response = request
            .header("Accept", "application/vnd.github+json")
            .send()
            .await
            .map_err(|error| error.without_url().to_string())?;
        if response.status() == reqwest::StatusCode::NOT_FOUND {
            return Ok(None);
        }
        if response.status() != reqwest::StatusCode::OK {
            return Err(format!("GitHub answered {}", response.status()));
        }
        let run: serde_json::Value = response.json().await.map_err(|_| "GitHub's answer is not JSON")?;
        run["status"]
            .as_str()
            .map(|status| Some(status == "completed"))
            .ok_or_else(|| "GitHub's answer has no status".to_owned())
    }
}

#[async_trait(?Send)]
impl CiService for GitHub {
    async fn has_finished(&self, run: &CiRun) -> Answer {
        let cell = self.answers.borrow_mut().entry(run.clone()).or_default().clone();
        cell.get_or_init(|| self.ask(run)).await.clone()
    }
}
