//! `teardown nodes drain`.

use crate::commands::confirm;
use crate::commands::context::Context;
use crate::kube::drain::{Drain, Record};
use crate::kube::{Kube, NODES};
use crate::model::error::{Error, Exit};
use crate::report::kubernetes::{self, Finding};
use crate::report::{Report, words};
use crate::rules::eviction::Options;

pub async fn run(context: &mut Context, kube: &Kube, node: &str, options: Options) -> Report {
    let record = Record::default();
    let outcome = drain(context, Drain { kube, node, options, record: &record }).await;
    kubernetes::report("nodes drain", Some(&Finding::drain(node, &record.take())), outcome)
}

async fn drain(context: &mut Context, drain: Drain<'_>) -> Result<Exit, Error> {
    if context.limits.bound(drain.kube.get(NODES, drain.node)).await??.is_none() {
        crate::report::print_warning(&format!(
            "{} has no node {}, so there is nothing to drain",
            drain.kube.server, drain.node
        ));
        return Ok(Exit::Clean);
    }
    let pods = context.limits.bound(drain.plan()).await??;
    if context.options.dry_run {
        return Ok(Exit::DryRun);
    }
    let blocked = || Error::own(Exit::Incomplete, "PodsLeft", "some pods cannot be evicted", "see each pod's reason");
    let question = format!(
        "Cordon {} on {} and evict {}?",
        drain.node,
        drain.kube.server,
        words::count(pods.ok_or_else(blocked)?.len(), "pod")
    );
    let plan = Finding::drain(drain.node, &drain.record.borrow()).text();
    confirm::require(context, &plan, &question).await?;
    let _display = context.display(true, "evicting pods");
    context.limits.bound(drain.run()).await??.then_some(Exit::Clean).ok_or_else(blocked)
}
