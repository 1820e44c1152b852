//! One API server. Objects are plain JSON, so that a write keeps the fields that teardown does not know.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};
use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::Request;
use kube::{Client, Config};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::text;
use crate::model::error::Error;
use crate::model::failure::{Class, Result};
use crate::model::node::Metadata;
use crate::runtime::retry::{Fault, NO_ANSWER, Op, Retry, RetryLimit, all_pages};

const MISSING: &[&str] = &["NotFound"];
/// A conflict on the UID means that the object is gone, and another has its name.
const REPLACED: &[&str] = &["NotFound", "Conflict"];
const GET: Op = Op::new("kubernetes", "get").gone(MISSING);
const LIST: Op = Op::new("kubernetes", "list").gone(MISSING);
const PATCH: Op = Op::new("kubernetes", "patch").gone(MISSING);
const UPDATE: Op = Op::new("kubernetes", "update").gone(MISSING).blocked(&["Conflict"]);
const DELETE: Op = Op::new("kubernetes", "delete").gone(REPLACED);
const EVICT: Op = Op::new("kubernetes", "evict").gone(REPLACED).blocked(&[
    "TooManyRequests: disruption budget",
    "Forbidden: being terminated",
    "Http500: more than one",
]);
pub const NO_LOGIN: &str = "NoLogin";
const RENEW_AHEAD: SignedDuration = SignedDuration::from_secs(30);
const PAGE: u32 = 500;
const LONGEST_CONFLICT_DELAY: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Default)]
pub struct Access {
    /// None: `KUBECONFIG`, the usual file, or the pod's own account.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

/// Where the objects of one kind are.
#[derive(Clone, Copy, Debug)]
pub struct Collection<'a> {
    /// `v1`, or a group and its version.
    api: &'a str,
    pub plural: &'a str,
    namespace: &'a str,
}

impl<'a> Collection<'a> {
    pub const fn new(api: &'a str, plural: &'a str) -> Self {
        Self { api, plural, namespace: "" }
    }

    /// The empty namespace is all of them.
    pub fn within(self, namespace: &'a str) -> Self {
        Self { namespace, ..self }
    }

    fn request(self) -> Request {
        let root = if self.api.contains('/') { "apis" } else { "api" };
        let scope = if self.namespace.is_empty() { String::new() } else { format!("namespaces/{}/", self.namespace) };
        Request::new(format!("/{root}/{}/{scope}{}", self.api, self.plural))
    }
}

#[derive(Deserialize)]
struct Page<T> {
    items: Option<Vec<T>>,
    metadata: Value,
}

#[derive(Clone)]
pub struct Kube {
    client: Rc<RefCell<Client>>,
    config: Rc<Config>,
    pub server: String,
    pub namespace: String,
    /// The certificates, in DER, that the server's is checked against. Empty if it is not checked.
    pub authority: Vec<Vec<u8>>,
    limit: RetryLimit,
}

impl Kube {
    /// Makes no call.
    pub async fn connect(access: &Access) -> std::result::Result<Self, Error> {
        // A parser's own message may quote the file, tokens and all.
        let unusable = |error: &dyn std::error::Error| {
            let cause = error.to_string();
            let cause = cause.split([':', '\n']).next().unwrap_or_default().to_owned();
            Error::refused(
                "BadKubeconfig",
                format!("cannot use the kubeconfig: {cause}"),
                "check --kubeconfig and --context",
            )
        };
        let options = KubeConfigOptions { context: access.context.clone(), ..KubeConfigOptions::default() };
        let mut config = match &access.kubeconfig {
            Some(path) => {
                let file = Kubeconfig::read_from(path).map_err(|error| unusable(&error))?;
                Config::from_custom_kubeconfig(file, &options).await.map_err(|error| unusable(&error))?
            }
            None if access.context.is_some() => {
                Config::from_kubeconfig(&options).await.map_err(|error| unusable(&error))?
            }
            None => Config::infer().await.map_err(|error| unusable(&error))?,
        };
        // Its own retries would sit on a blocked eviction for minutes.
        config.default_retry = false;
        Ok(Self {
            server: config.cluster_url.to_string().trim_end_matches('/').to_owned(),
            namespace: config.default_namespace.clone(),
            authority: config.root_cert.clone().filter(|_| !config.accept_invalid_certs).unwrap_or_default(),
            client: Rc::new(RefCell::new(
                Client::try_from(config.clone())
                    .map_err(|error| no_login(&error).unwrap_or_else(|| unusable(&error)))?,
            )),
            config: Rc::new(config),
            limit: RetryLimit { attempts: 6, per_attempt: Duration::from_secs(15) },
        })
    }

    /// A credential plugin's client certificate is loaded with the client, and may last only minutes.
    pub fn client(&self) -> Client {
        if self
            .client
            .borrow()
            .valid_until()
            .is_some_and(|end| end.as_second() <= (Timestamp::now() + RENEW_AHEAD).as_second())
        {
            self.renew();
        }
        self.client.borrow().clone()
    }

    pub fn renew(&self) {
        if self.config.auth_info.exec.is_some()
            && let Ok(client) = Client::try_from((*self.config).clone())
        {
            self.client.replace(client);
        }
    }

    /// For a first contact, or a call that is repeated anyway.
    pub fn impatient(&self) -> Self {
        Self { limit: RetryLimit::SHORT, ..self.clone() }
    }

    async fn call<T>(&self, op: &Op, send: impl AsyncFn(&Client) -> kube::Result<T>) -> Result<Option<T>> {
        let retry = Retry::new(self.limit);
        let attempt = async || match send(&self.client()).await {
            Err(kube::Error::Api(status)) if status.code == 401 => {
                self.renew();
                send(&self.client()).await
            }
            answer => answer,
        };
        retry.call(op, &|| attempt().map(|result| result.map_err(fault)).boxed_local()).await
    }

    pub async fn get(&self, from: Collection<'_>, name: &str) -> Result<Option<Value>> {
        self.call(&GET, async |client| client.request(built(from.request().get(name, &GetParams::default()))?).await)
            .await
    }

    /// Whether the server has this kind at all. Without it, every object of the kind would seem to be gone.
    pub async fn serves(&self, from: Collection<'_>) -> Result<bool> {
        let (root, version) = from
            .api
            .split_once('/')
            .map_or(("/api".to_owned(), from.api), |(group, version)| (format!("/apis/{group}"), version));
        let found = self
            .call(&GET, async |client| {
                client.request::<Value>(built(Request::new(&root).get(version, &GetParams::default()))?).await
            })
            .await?;
        Ok(found.is_some_and(|found| super::items(&found, "/resources").iter().any(|kind| kind["name"] == from.plural)))
    }

    /// A kind that is not installed has no objects. One that may not be listed is an error.
    pub async fn list<T: DeserializeOwned>(&self, from: Collection<'_>, params: &ListParams) -> Result<Vec<T>> {
        all_pages(&LIST, async |continue_token: Option<String>| {
            let params = ListParams { limit: Some(PAGE), continue_token, ..params.clone() };
            let page: Option<Page<T>> =
                self.call(&LIST, async |client| client.request(built(from.request().list(&params))?).await).await?;
            Ok(page.map(|page| (page.items.unwrap_or_default(), Some(text(&page.metadata, "/continue").to_owned()))))
        })
        .await
    }

    /// Authorisation comes first, so narrow rights refuse even a kind that is not installed.
    pub async fn all<T: DeserializeOwned>(&self, from: Collection<'_>) -> Result<Vec<T>> {
        match self.list(from, &ListParams::default()).await {
            Err(failure) if failure.class == Class::Denied && self.serves(from).await == Ok(false) => Ok(Vec::new()),
            listed => listed,
        }
    }

    pub async fn merge(&self, from: Collection<'_>, name: &str, patch: &Value) -> Result<Option<Value>> {
        self.call(&PATCH, async |client| {
            client.request(built(from.request().patch(name, &PatchParams::default(), &Patch::Merge(patch)))?).await
        })
        .await
    }

    /// Strategic, because a merge patch would replace the whole list of conditions.
    pub async fn patch_status(&self, from: Collection<'_>, name: &str, patch: &Value) -> Result<Option<Value>> {
        let request =
            || from.request().patch_subresource("status", name, &PatchParams::default(), &Patch::Strategic(patch));
        self.call(&PATCH, async |client| client.request(built(request())?).await).await
    }

    /// Reads, changes and writes, from a fresh read after each conflict. Returns whether there was anything
    /// to change, or None if the object is missing.
    pub async fn edit(
        &self,
        from: Collection<'_>,
        name: &str,
        dry_run: bool,
        change: impl Fn(&mut Value),
    ) -> Result<Option<bool>> {
        loop {
            let Some(before) = self.get(from, name).await? else { return Ok(None) };
            let mut after = before.clone();
            change(&mut after);
            if after == before || dry_run {
                return Ok(Some(after != before));
            }
            let request = || from.request().replace(name, &PostParams::default(), after.to_string().into_bytes());
            match self.call(&UPDATE, async |client| client.request::<Value>(built(request())?).await).await {
                Err(failure) if failure.class == Class::Blocked => {
                    tokio::time::sleep(LONGEST_CONFLICT_DELAY.mul_f64(fastrand::f64())).await
                }
                written => return Ok(written?.map(|_| true)),
            }
        }
    }

    /// Deletes this very object, and no later one of its name.
    pub async fn delete(&self, from: Collection<'_>, object: &Metadata) -> Result<()> {
        let uid = Some(object.uid.clone());
        let params = DeleteParams::default().preconditions(Preconditions { uid, resource_version: None });
        let request = || from.within(&object.namespace).request().delete(&object.name, &params);
        self.call(&DELETE, async |client| client.request::<Value>(built(request())?).await).await.map(drop)
    }

    pub async fn evict(&self, pods: Collection<'_>, pod: &Metadata, grace_seconds: Option<u64>) -> Result<()> {
        let eviction = serde_json::json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name, "namespace": pod.namespace},
            "deleteOptions": {"preconditions": {"uid": pod.uid}, "gracePeriodSeconds": grace_seconds},
        });
        let request = || {
            pods.within(&pod.namespace).request().create_subresource(
                "eviction",
                &pod.name,
                &PostParams::default(),
                eviction.to_string().into_bytes(),
            )
        };
        self.call(&EVICT, async |client| client.request::<Value>(built(request())?).await).await.map(drop)
    }

    pub async fn is_gone(&self, from: Collection<'_>, object: &Metadata) -> Result<bool> {
        let found = self.get(from.within(&object.namespace), &object.name).await?;
        Ok(found.is_none_or(|found| found["metadata"]["uid"] != object.uid))
    }
}

/// The plugin's output is left out, since it may hold a token.
fn no_login(error: &kube::Error) -> Option<Error> {
    let kube::Error::Auth(cause) = error else { return None };
    let cause = match cause {
        AuthError::AuthExecStart(cause) => format!("its credential plugin cannot be started ({cause})"),
        AuthError::AuthExecRun { out, .. } => format!("its credential plugin failed ({})", out.status),
        _ => "its credentials cannot be loaded".to_owned(),
    };
    Some(Error::refused(
        NO_LOGIN,
        format!("cannot use the kubeconfig: {cause}"),
        "check that `kubectl get nodes` works with it",
    ))
}

fn built<T>(request: std::result::Result<T, kube::core::request::Error>) -> kube::Result<T> {
    request.map_err(kube::Error::BuildRequest)
}

fn fault(error: kube::Error) -> Fault {
    match error {
        kube::Error::Api(status) => {
            let causes = status.details.iter().flat_map(|details| &details.causes).map(|cause| cause.message.as_str());
            let message = [status.message.as_str()].into_iter().chain(causes).collect::<Vec<_>>().join(" ");
            let code = match status.code {
                401 => "Unauthorized".to_owned(),
                403 => "Forbidden".to_owned(),
                404 => "NotFound".to_owned(),
                409 => "Conflict".to_owned(),
                429 => "TooManyRequests".to_owned(),
                other => format!("Http{other}"),
            };
            Fault { code, message, status: Some(status.code) }
        }
        kube::Error::Auth(_) => Fault::new("Unauthorized", "the kubeconfig's credentials could not be loaded"),
        kube::Error::SerdeError(_) | kube::Error::BuildRequest(_) => Fault::new("BadReply", error.to_string()),
        _ => Fault::new(NO_ANSWER, error.to_string()),
    }
}
