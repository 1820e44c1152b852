//! `teardown explain`: why one resource is or is not a cluster's, and what holds it.

use serde_json::json;

use super::context::Context;
use super::parse::{self, Named};
use super::targets::Which;
use crate::discovery::{Depth, Discovery, TagCache};
use crate::engine::{Run, Setup};
use crate::inventory::{Idx, Inventory};
use crate::kind::Kind;
use crate::outcome::{Ending, Item, Outcome, Place, Problem, Summary};
use crate::report;
use crate::resource::Tie;
use crate::target::{Selector, Target};
use crate::words::inert;

/// Say why one resource is or is not a cluster's, and what holds it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown explain sg-0123456789abcdef0 --cluster ci-42\n  teardown explain vol-0123456789abcdef0 --cluster ci-42 --data delete"
)]
pub struct Args {
    /// An EC2 id or an ARN
    #[arg(value_name = "ID|ARN", value_parser = parse::resource)]
    resource: (&'static Kind, Named),
    /// The cluster's name or EKS ARN; repeat it for a cluster with two names
    #[arg(long, required = true, value_name = "NAME|ARN", value_parser = parse::cluster)]
    cluster: Vec<Named>,
    /// Only in this VPC, where clusters share a name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc)]
    vpc: Vec<Named>,
    /// What has all of these tags is the cluster's too; repeatable
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    also_tagged: Vec<(String, String)>,
}

impl Args {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let (kind, named) = self.resource;
        let which = Which { id: self.cluster, vpc: self.vpc, also_tagged: self.also_tagged };
        let (place, target) = which.resolve(&context, "explain", false)?;
        let mut place = Place {
            cluster: place.cluster,
            ..context.place("explain", place.subject, which.id.iter().chain([&named]))?
        };
        Ok(match explain(&context, &mut place, target, kind, &named.id).await {
            Ok((summary, holders, text)) => {
                let mut document = report::json::document(&place, &summary);
                document["held_by"] = json!(holders);
                context.deliver(&document, &text, &summary.errors, summary.ending)
            }
            Err(summary) => context.conclude(&place, &summary, ""),
        })
    }
}

async fn explain(
    context: &Context,
    place: &mut Place,
    mut target: Target,
    kind: &'static Kind,
    id: &str,
) -> Result<(Summary, Vec<String>, String), Summary> {
    let _display = context.display(false, "looking");
    let session = context.connect(place).await?;
    let (aws, cache) = (session.region(session.home_region()), TagCache::default());
    target.caller = session.caller();
    let mut discovery = Discovery::of(&aws, &target, &cache);
    discovery.targets.push(Target::new(Selector::Resources(vec![(kind, id.to_owned())])));
    let setup = Setup { cloud: &aws, looker: &discovery, settle: context.common.settle };
    let run = Run::plan(setup, target.clone(), Depth::Full, &context.limits).await?;
    let (inventory, mut summary) = (&run.view().look.inventory, run.summary(Ending::DryRun));
    let Some(at) = inventory.all().find(|&at| inventory[at].kind == kind && inventory[at].goes_by(id)) else {
        summary.items.clear();
        let text = format!("{} {id} was not found in account {}, region {}.", kind.name, session.account, aws.region);
        return Ok((summary, Vec::new(), inert(&text) + "\n"));
    };
    let listed = summary.items.iter().find(|item| item.resource.id == inventory[at].id).cloned();
    let mut item = listed
        .unwrap_or_else(|| Item { foreign: true, ..Item::new(inventory[at].clone(), String::new(), Outcome::Kept) });
    if item.foreign {
        item.evidence = why_foreign(inventory, &target, at);
    }
    let holding = inventory
        .tied_to(at)
        .filter(|(tie, _)| matches!(tie, Tie::Needs | Tie::Uses | Tie::Names | Tie::ChildOf | Tie::Exposes));
    let holders: Vec<Idx> = holding.map(|(_, holder)| holder).chain(inventory.targets(at, Tie::DiesWith)).collect();
    let whose = |holder: Idx| if run.view().verdicts.claims.is_ours(holder) { "the cluster's" } else { "foreign" };
    let is_ours = run.view().verdicts.claims.is_ours(at);
    let mut lines = vec![format!(
        "{} {} {}.",
        inventory[at],
        if is_ours { "belongs to" } else { "does not belong to" },
        place.subject
    )];
    lines.push(format!("  evidence: {}", item.evidence));
    lines.push(match (&item.reason, item.outcome) {
        (_, Outcome::WouldDelete) => "  a run would delete it".to_owned(),
        (Some(reason), outcome) => format!("  {}: {reason}", <&str>::from(outcome)),
        (None, _) => "  a run would leave it alone".to_owned(),
    });
    lines.extend(holders.iter().map(|&holder| format!("  held by {} ({})", inventory[holder], whose(holder))));
    lines.extend(item.hint.iter().map(|hint| format!("  next: {hint}")));
    summary.items = vec![item];
    summary.changes.retain(|change| change.id == inventory[at].id);
    Ok((
        summary,
        holders.iter().map(|&holder| inventory[holder].id.clone()).collect(),
        lines.iter().map(|line| inert(line) + "\n").collect(),
    ))
}

fn why_foreign(inventory: &Inventory, target: &Target, at: Idx) -> String {
    let resource = &inventory[at];
    match inventory.marks(at).iter().max_by_key(|mark| target.is_named(&mark.cluster)) {
        Some(mark) if target.is_named(&mark.cluster) => {
            format!("it has the {}, but belongs with another VPC", mark.describe(resource))
        }
        Some(mark) => format!("it is marked for cluster {} ({})", mark.cluster, mark.describe(resource)),
        None => {
            let mentions = resource.tags.iter().find(|(key, value)| {
                target.names().iter().any(|name| key.contains(name.as_str()) || value.contains(name.as_str()))
            });
            let aside = mentions
                .map(|(key, value)| format!("; the tag {key}={value} is no mark of ownership"))
                .unwrap_or_default();
            format!(
                "it has no mark, and is neither part of something of the cluster's nor plumbing in a VPC that the cluster has to itself{aside}"
            )
        }
    }
}
