//! From the arguments of `cluster` and `expire` to their commands.

use crate::cli;
use crate::cli::cluster::{ByTag, Cluster, Expire, Which};
use crate::commands::by_tag::Selector;
use crate::commands::context::Context;
use crate::commands::{cluster, inside, tagging};
use crate::external::ssh::Hook;
use crate::kube::Access;
use crate::model::error::Error;
use crate::report::Report;

impl From<Which> for cluster::Which {
    fn from(which: Which) -> Self {
        Self {
            names: which.name.into_iter().chain(which.id).collect(),
            vpcs: which.vpc,
            also_tagged: which.also_tagged,
        }
    }
}

impl ByTag {
    fn selector(&self) -> Option<Selector> {
        (!self.tag.is_empty()).then(|| Selector { tags: self.tag.clone(), all: self.all, must_match: false })
    }
}

impl Cluster {
    pub async fn dispatch(self, context: &mut Context) -> Result<Report, Error> {
        let remove = async |context: &mut Context, which, guards| {
            let request = cluster::Request {
                which,
                controller_leftovers: self.controller_leftovers,
                with_related: self.with_related,
                strict: self.strict,
                save_plan: self.save_plan.clone(),
                plan: self.plan.clone(),
                guards,
                inside: self.inside.clone().into(),
            };
            cluster::cluster(context, request).await
        };
        match self.by_tag.selector() {
            Some(selector) => selector.run(context, "cluster", self.guards.try_into()?, remove).await,
            None => remove(context, self.which.into(), self.guards.try_into()?).await,
        }
    }
}

impl Expire {
    pub async fn dispatch(self, context: &mut Context) -> Result<Report, Error> {
        let expire =
            async |context: &mut Context, which, guards| tagging::expire(context, which, self.delay, guards).await;
        match self.by_tag.selector() {
            Some(selector) => {
                let selector = Selector { must_match: self.delay.is_some(), ..selector };
                selector.run(context, "expire", self.guards.try_into()?, expire).await
            }
            None => expire(context, self.which.into(), self.guards.try_into()?).await,
        }
    }
}

impl From<cli::inside::Args> for inside::Request {
    fn from(args: cli::inside::Args) -> Self {
        Self {
            access: args.kubeconfig.map(|path| Access { kubeconfig: Some(path), context: args.context }),
            drain: args.drain,
            release_timeout: args.release_timeout,
            hook_required: args.ssh_hook_required,
            hook_timeout: args.ssh_timeout,
            private_addresses: args.ssh_private || args.ssh_jump.is_some(),
            hook: args.ssh_hook.map(|command| Hook {
                command,
                user: args.ssh_user,
                key: args.ssh_key,
                port: args.ssh_port,
                jump: args.ssh_jump,
                config: args.ssh_config,
                known_hosts: args.ssh_known_hosts,
                accept_new: args.ssh_accept_new,
                output: args.ssh_output,
            }),
        }
    }
}
