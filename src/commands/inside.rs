//! What `teardown cluster` does inside the cluster first: the release, then the SSH hook.

use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::context::Context;
use crate::engine::run::Run;
use crate::external::ssh::Hook;
use crate::kube::release::{self, Release};
use crate::kube::{Access, Kube, NO_LOGIN};
use crate::model::detail::Detail;
use crate::model::error::{Cause, Error, Exit};
use crate::model::kind::Role;
use crate::model::outcome::{Change, Deed, Warning};
use crate::model::resource::{Resource, State};
use crate::model::target::DataPolicy;
use crate::report::words::inert;
use crate::report::{kubernetes, reasons};
use crate::rules::clusters::Cluster;

const HOOKS_AT_ONCE: usize = 32;
/// By default, sshd begins to drop connections once ten have not yet logged in.
const LOGINS_THROUGH_A_JUMP: usize = 8;

#[derive(Default)]
pub struct Request {
    pub access: Option<Access>,
    pub drain: bool,
    pub release_timeout: Duration,
    pub hook: Option<Hook>,
    pub hook_required: bool,
    pub hook_timeout: Duration,
    pub private_addresses: bool,
}

#[derive(Default)]
pub struct Inside {
    request: Request,
    kube: Option<Kube>,
    release: Option<Release>,
    no_login: Option<String>,
}

fn doomed_and_running(run: &Run) -> Vec<Rc<Resource>> {
    let to_delete = run.view().verdicts.going().map(|at| run.view().scan.inventory[at].clone());
    to_delete.filter(|resource| resource.kind.role == Role::Instance && resource.state == State::Running).collect()
}

impl Inside {
    /// Whether anything is to be done inside the cluster or on its nodes.
    pub fn is_used(&self) -> bool {
        self.request.access.is_some() || self.request.hook.is_some()
    }

    /// Reads the kubeconfig, so that a bad one is refused before any call.
    pub async fn open(request: Request) -> Result<Self, Error> {
        let kube = match &request.access {
            Some(access) => Kube::connect(access).await.map(Some),
            None => Ok(None),
        };
        match kube.as_ref().map_err(|error| &*error.cause) {
            // An expired login is no reason to leave the cluster in AWS.
            Err(Cause::Own { code: NO_LOGIN, message, .. }) => {
                Ok(Self { request, no_login: Some(message.clone()), ..Self::default() })
            }
            _ => Ok(Self { request, kube: kube?, ..Self::default() }),
        }
    }

    /// Proves whose the API server is, and adds what would be done to the plan.
    pub async fn review(&mut self, context: &Context, cluster: &Cluster, run: &mut Run) -> Result<(), Error> {
        if let Some(cause) = &self.no_login {
            run.warn(Warning::Own(format!("nothing is released from inside: {cause}")));
        }
        if let Some(kube) = &self.kube {
            let planning = async {
                if let Some(doubt) = release::disproof(&kube.impatient(), cluster, run.cloud()).await? {
                    return Ok(Err(doubt));
                }
                // A claim's controller would delete its volume before any snapshot.
                let with_claims = matches!(run.target().data, Some(DataPolicy::Delete | DataPolicy::Purge))
                    && !run.target().snapshots_volumes;
                Release::plan(
                    kube.clone(),
                    run.view(),
                    run.target().reach.scope.is_whole(),
                    with_claims,
                    self.request.drain,
                )
                .await
                .map(Ok)
            };
            match context.limits.bound(planning).await.map_err(|cut| cut.error(Exit::Failed))? {
                Ok(Ok(release)) => self.release = run.view().verdicts.going().next().map(|_| release),
                Ok(Err(doubt)) => {
                    let message = format!(
                        "the API server {} is not shown to be cluster {}'s: {}",
                        kube.server,
                        cluster.name(),
                        kubernetes::disproof(&doubt)
                    );
                    return Err(Error::refused(
                        "WrongCluster",
                        message,
                        "check --kubeconfig and --context, or leave them out",
                    ));
                }
                Err(failure) => run.warn(Warning::Own(format!(
                    "nothing is released from inside, as the API server {} cannot be read ({failure})",
                    kube.server
                ))),
            }
        }
        run.preparations = self.release.iter().flat_map(Release::changes).collect();
        if let Some(hook) = &self.request.hook {
            let instances = doomed_and_running(run);
            run.preparations.extend(instances.iter().map(|instance| hook_change(hook, instance, false)));
        }
        Ok(())
    }

    /// Returns whether it did anything.
    pub async fn prepare(&self, context: &Context, run: &mut Run) -> Result<bool, Error> {
        if run.preparations.is_empty() {
            return Ok(false);
        }
        let _display = context.display(true, "working inside the cluster");
        let instances = doomed_and_running(run);
        let working = async {
            let mut results = Vec::new();
            if let Some(release) = &self.release {
                // The teardown of AWS must get its turn, however long the finalizers take.
                let released = release.run(self.request.release_timeout.min(context.limits.remaining() / 6)).await;
                results.extend(
                    released.into_iter().map(|(change, trouble)| (change, trouble.as_ref().map(kubernetes::trouble))),
                );
            }
            if let Some(hook) = &self.request.hook {
                let logins = Semaphore::new(if hook.jump.is_some() { LOGINS_THROUGH_A_JUMP } else { HOOKS_AT_ONCE });
                let hooks = stream::iter(&instances).map(|instance| self.run_hook(hook, instance, &logins));
                results.extend(hooks.buffer_unordered(HOOKS_AT_ONCE).collect::<Vec<_>>().await);
            }
            results
        };
        let results = context.limits.bound(working).await?;
        run.preparations.clear();
        for (change, trouble) in results {
            let (action, _) = reasons::deed(&change.deed);
            match trouble {
                Some(trouble) => run.warn(Warning::Own(format!("{action} {}: {trouble}", change.id))),
                None => tracing::info!("{action} {}", inert(&change.id)),
            }
            run.preparations.push(change);
        }
        let hook_failed =
            run.preparations.iter().any(|change| matches!(change.deed, Deed::SshHook { .. }) && !change.done);
        if self.request.hook_required && hook_failed {
            return Err(Error::own(
                Exit::Incomplete,
                "HookFailed",
                "the SSH hook failed, so nothing in AWS was deleted",
                "mend it, or leave out --ssh-hook-required",
            ));
        }
        Ok(true)
    }

    async fn run_hook(&self, hook: &Hook, instance: &Resource, logins: &Semaphore) -> (Change, Option<String>) {
        let address = match instance.detail {
            Detail::Instance { private_address, .. } if self.request.private_addresses => private_address,
            Detail::Instance { public_address, private_address, .. } => public_address.or(private_address),
            _ => None,
        };
        let running = async { hook.run(&instance.id, address.ok_or("it has no address")?, logins).await };
        let trouble = timeout(self.request.hook_timeout, running)
            .await
            .unwrap_or_else(|_| Err("it ran past --ssh-timeout".to_owned()))
            .err();
        (hook_change(hook, instance, trouble.is_none()), trouble)
    }
}

fn hook_change(hook: &Hook, instance: &Resource, done: bool) -> Change {
    Change { id: instance.id.clone(), deed: Deed::SshHook { log: hook.log_of(&instance.id) }, done }
}
