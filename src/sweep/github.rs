//! Asks GitHub whether the run that made a cluster has finished. Anything but a clear yes spares it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::OnceCell;

use crate::census::Cluster;

const PATIENCE: Duration = Duration::from_secs(10);

type RunId = (String, String);
/// Whether the run has finished, or why that is unknown.
type Answer = Result<bool, String>;

pub struct GitHub {
    api: String,
    token: Option<String>,
    answers: RefCell<HashMap<RunId, Rc<OnceCell<Answer>>>>,
    client: OnceCell<Result<reqwest::Client, String>>,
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

    /// `Ok(Some(run))` names a run that is unfinished.
    pub async fn unfinished_run(&self, cluster: &Cluster) -> Result<Option<String>, String> {
        let tag = |member: &crate::resource::Resource, key| member.tag(key).unwrap_or_default().to_owned();
        let runs: BTreeSet<RunId> = cluster
            .members
            .iter()
            .map(|member| (tag(member, "GitHubRepository"), tag(member, "GitHubRunId")))
            .collect();
        // Outside CI, holodeck writes both tags empty.
        for run in runs.into_iter().filter(|(repository, id)| !(repository.is_empty() && id.is_empty())) {
            let cell = self.answers.borrow_mut().entry(run.clone()).or_default().clone();
            let name = format!("GitHub run {} of {}", run.1, run.0);
            match cell.get_or_init(|| self.ask(&run)).await {
                Ok(true) => {}
                Ok(false) => return Ok(Some(name)),
                Err(cause) => return Err(format!("cannot tell whether {name} has finished: {cause}")),
            }
        }
        Ok(None)
    }

    async fn ask(&self, (repository, id): &RunId) -> Answer {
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
                .timeout(PATIENCE)
                .redirect(reqwest::redirect::Policy::none());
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
        if response.status() != reqwest::StatusCode::OK {
            return Err(format!("GitHub answered {}", response.status()));
        }
        let run: serde_json::Value = response.json().await.map_err(|_| "GitHub's answer is not JSON")?;
        run["status"]
            .as_str()
            .map(|status| status == "completed")
            .ok_or_else(|| "GitHub's answer has no status".to_owned())
    }
}
