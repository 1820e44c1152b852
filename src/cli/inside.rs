//! What `teardown cluster` does inside the cluster first: the release, then the SSH hook.

use std::net::IpAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::time::timeout;

use super::context::Context;
use super::parse;
use crate::census::Cluster;
use crate::engine::Run;
use crate::kind::Role;
use crate::kube::release::{self, Release};
use crate::kube::{Access, Kube};
use crate::outcome::{Change, Ending, Problem};
use crate::resource::facts::{PRIVATE_ADDRESS, PUBLIC_ADDRESS};
use crate::resource::{Resource, State};
use crate::retry::Patience;
use crate::ssh::{Hook, Jump};
use crate::target::{DataPolicy, Target};
use crate::words::inert;

const HOOKS_AT_ONCE: usize = 32;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Inside the cluster first", about = None, long_about = None)]
pub struct Args {
    /// Have the cluster's own controllers release what they made. KUBECONFIG is never read
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    context: Option<String>,
    /// Drain the nodes too
    #[arg(long, requires = "kubeconfig")]
    drain: bool,
    /// How long to wait for finalizers, and for the drain
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse::positive_duration)]
    release_timeout: Duration,
    /// Run this shell command on each running instance before it goes
    #[arg(long, value_name = "COMMAND")]
    ssh_hook: Option<String>,
    /// If the hook fails anywhere, delete nothing in AWS
    #[arg(long, requires = "ssh_hook")]
    ssh_hook_required: bool,
    /// The user to log in as
    #[arg(long, value_name = "USER", requires = "ssh_hook", value_parser = parse::ssh_word)]
    ssh_user: Option<String>,
    /// The private key
    #[arg(long, value_name = "FILE", requires = "ssh_hook")]
    ssh_key: Option<PathBuf>,
    /// The instances' port
    #[arg(long, value_name = "PORT", default_value = "22")]
    ssh_port: u16,
    /// Go through this host
    #[arg(long, value_name = "[USER@]HOST[:PORT]", requires = "ssh_hook", value_parser = parse::jump)]
    ssh_jump: Option<Jump>,
    /// Use private addresses, as --ssh-jump does
    #[arg(long, requires = "ssh_hook")]
    ssh_private: bool,
    /// The file of known host keys
    #[arg(long, value_name = "FILE", requires = "ssh_hook")]
    ssh_known_hosts: Option<PathBuf>,
    /// Trust a host's key on first sight, and record it under the instance's id
    #[arg(long, requires = "ssh_known_hosts")]
    ssh_accept_new: bool,
    /// The ssh_config file, or `none`
    #[arg(long, value_name = "FILE", requires = "ssh_hook")]
    ssh_config: Option<PathBuf>,
    /// The folder for each instance's output
    #[arg(long, value_name = "FOLDER", default_value = "teardown-logs")]
    ssh_output: PathBuf,
    /// How long the command may take
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = parse::positive_duration)]
    ssh_timeout: Duration,
}

pub struct Inside<'a> {
    args: &'a Args,
    kube: Option<Kube>,
    release: Option<Release>,
}

impl Args {
    /// Reads the kubeconfig, so that a bad one is refused before any call.
    pub async fn open(&self) -> Result<Inside<'_>, Problem> {
        let kube = match &self.kubeconfig {
            Some(path) => {
                Some(Kube::connect(&Access { kubeconfig: Some(path.clone()), context: self.context.clone() }).await?)
            }
            None => None,
        };
        Ok(Inside { args: self, kube, release: None })
    }

    fn hook(&self) -> Option<Hook> {
        Some(Hook {
            command: self.ssh_hook.clone()?,
            user: self.ssh_user.clone(),
            key: self.ssh_key.clone(),
            port: self.ssh_port,
            jump: self.ssh_jump.clone(),
            config: self.ssh_config.clone(),
            known_hosts: self.ssh_known_hosts.clone(),
            accept_new: self.ssh_accept_new,
            output: self.ssh_output.clone(),
        })
    }

    fn address_of(&self, instance: &Resource) -> Result<IpAddr, String> {
        let public =
            instance.fact(PUBLIC_ADDRESS).parse().ok().filter(|_| !self.ssh_private && self.ssh_jump.is_none());
        public.or(instance.fact(PRIVATE_ADDRESS).parse().ok()).ok_or_else(|| "it has no address".to_owned())
    }
}

fn doomed_and_running(run: &Run) -> Vec<Rc<Resource>> {
    let doomed = run.view().verdicts.going().map(|at| run.view().look.inventory[at].clone());
    doomed.filter(|resource| resource.kind.role == Role::Instance && resource.state == State::Running).collect()
}

impl Inside<'_> {
    /// Proves whose the API server is, and adds what would be done to the plan.
    pub async fn review(
        &mut self,
        context: &Context,
        target: &Target,
        cluster: &Cluster,
        run: &mut Run<'_>,
    ) -> Result<(), (Ending, Problem)> {
        let anything_goes = run.view().verdicts.going().next().is_some();
        if let Some(kube) = &self.kube {
            let planning = async {
                if let Some(doubt) =
                    release::disproof(&Kube { patience: Patience::SHORT, ..kube.clone() }, cluster).await?
                {
                    return Ok(Err(doubt));
                }
                let with_claims = matches!(target.data, Some(DataPolicy::Delete | DataPolicy::Purge));
                Release::plan(kube.clone(), run.view(), with_claims, self.args.drain).await.map(Ok)
            };
            match context.limits.bound(planning).await.map_err(|cut| cut.explain(Ending::Failed))? {
                Ok(Ok(release)) => self.release = Some(release).filter(|_| anything_goes),
                Ok(Err(doubt)) => {
                    let message = format!(
                        "the API server {} is not shown to be cluster {}'s: {doubt}",
                        kube.server,
                        cluster.name()
                    );
                    return Err((
                        Ending::Refused,
                        Problem::new("WrongCluster", message, "check --kubeconfig and --context, or leave them out"),
                    ));
                }
                Err(failure) => run.warn(format!(
                    "nothing is released from inside, as the API server {} cannot be read ({failure})",
                    kube.server
                )),
            }
        }
        run.preparations = self.release.iter().flat_map(Release::changes).collect();
        if let Some(hook) = self.args.hook() {
            let hooks: Vec<Change> =
                doomed_and_running(run).iter().map(|instance| hook_change(&hook, instance, false)).collect();
            run.preparations.extend(hooks);
        }
        Ok(())
    }

    /// Returns whether it did anything.
    pub async fn prepare(&self, context: &Context, run: &mut Run<'_>) -> Result<bool, (Ending, Problem)> {
        if run.preparations.is_empty() {
            return Ok(false);
        }
        let _display = context.display(true, "working inside the cluster");
        let instances = doomed_and_running(run);
        let working = async {
            let mut results = Vec::new();
            if let Some(release) = &self.release {
                // The teardown of AWS must get its turn, however long the finalizers take.
                results = release.run(self.args.release_timeout.min(context.limits.remaining() / 6)).await;
            }
            if let Some(hook) = self.args.hook() {
                let hooks = stream::iter(&instances).map(|instance| self.run_hook(&hook, instance));
                results.extend(hooks.buffer_unordered(HOOKS_AT_ONCE).collect::<Vec<_>>().await);
            }
            results
        };
        let results = context.limits.bound(working).await.map_err(|cut| cut.explain(Ending::Incomplete))?;
        run.preparations.clear();
        for (change, trouble) in results {
            match trouble {
                Some(trouble) => run.warn(format!("{} {}: {trouble}", change.action, change.id)),
                None => tracing::info!("{} {}", change.action, inert(&change.id)),
            }
            run.preparations.push(change);
        }
        if self.args.ssh_hook_required
            && run.preparations.iter().any(|change| change.action == "ssh-hook" && !change.done)
        {
            return Err((
                Ending::Incomplete,
                Problem::new(
                    "HookFailed",
                    "the SSH hook failed, so nothing in AWS was deleted",
                    "mend it, or leave out --ssh-hook-required",
                ),
            ));
        }
        Ok(true)
    }

    async fn run_hook(&self, hook: &Hook, instance: &Resource) -> (Change, Option<String>) {
        let running = async { hook.run(&instance.id, self.args.address_of(instance)?).await };
        let trouble = timeout(self.args.ssh_timeout, running)
            .await
            .unwrap_or_else(|_| Err("it ran past --ssh-timeout".to_owned()))
            .err();
        (hook_change(hook, instance, trouble.is_none()), trouble)
    }
}

/// The command is left out, since it may hold a secret.
fn hook_change(hook: &Hook, instance: &Resource, done: bool) -> Change {
    Change {
        id: instance.id.clone(),
        action: "ssh-hook",
        detail: format!("output in {}", hook.log_of(&instance.id).display()),
        done,
    }
}
