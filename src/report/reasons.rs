//! Why a resource is the cluster's, why it stays, and what is changed on it, in words.

use std::time::Duration;

use jiff::Timestamp;

use super::{errors, words};
use crate::model::detail::{Detail, Hindrance, Saved};
use crate::model::failure::{Class, Failure};
use crate::model::marks::{self, Mark};
use crate::model::outcome::{Deed, Item};
use crate::model::reads::Read;
use crate::model::related::{Connection, Naming};
use crate::model::relation::Relation;
use crate::model::resource::{Data, Resource};
use crate::model::verdict::{Bond, Evidence, GivenUp, Holder, Reason};
use crate::runtime::clock;

pub fn mark(mark: &Mark, resource: &Resource) -> String {
    match &mark.key {
        Some(key) => format!("tag {key}={}", resource.tag(key).unwrap_or_default()),
        None => format!("named for {}", mark.cluster),
    }
}

pub fn evidence(item: &Item) -> String {
    let Some(evidence) = &item.evidence else { return "none: it is not part of what is being removed".to_owned() };
    match evidence {
        Evidence::Mark(found) => mark(found, &item.resource),
        Evidence::Holodeck(name) => format!("tags Project=holodeck and Name={name}"),
        Evidence::Contents(name) if item.resource.record().is_some() => format!("its contents name {name}"),
        Evidence::Contents(name) if item.resource.tag(marks::CILIUM) == Some(name) => {
            format!("tag {}={name}", marks::CILIUM)
        }
        Evidence::Contents(name) => format!("named for {name}"),
        Evidence::Related(connection, naming) => {
            format!("{}; {} (--with-related)", naming_of(naming), connection_of(connection))
        }
        Evidence::AlsoTagged(tags) => {
            let pairs: Vec<String> = tags.iter().map(|(key, value)| format!("{key}={value}")).collect();
            format!("tag {} (--also-tagged)", pairs.join(", "))
        }
        Evidence::Given => "named on the command line".to_owned(),
        Evidence::Through(Relation::MadeBy, maker) => format!("made by {maker}"),
        Evidence::Through(Relation::ResolvesIn, vpc) => format!("a private zone of only {vpc}"),
        Evidence::Through(Relation::PointsAt, target) => format!("points at {target}"),
        Evidence::Through(Relation::Follows | Relation::SpeaksFor, voucher) => format!("goes with {voucher}"),
        Evidence::Through(_, parent) => format!("part of {parent}"),
        Evidence::MadeFor(instance) => format!("made for {instance}"),
        Evidence::Remembered(parent) => format!("was part of {parent}"),
        Evidence::InOurGroups(group) => format!("uses {group}"),
        Evidence::Inside(vpc) => format!("inside {vpc}"),
    }
}

pub fn age(since: Timestamp) -> Duration {
    Duration::try_from(clock::now().duration_since(since)).unwrap_or_default()
}

pub fn size_gib(resource: &Resource) -> Option<i32> {
    match &resource.detail {
        Detail::Volume(disk) | Detail::Snapshot(Saved { disk, .. }) => Some(disk.size_gib),
        _ => None,
    }
}

/// What helps a person to recognise it, such as `100 GiB` and `owner search-team`.
pub fn facts(resource: &Resource) -> Vec<String> {
    let size = size_gib(resource).map(|size| format!("{size} GiB"));
    let claim = marks::claim_of(resource).map(|claim| format!("claim {claim}"));
    let owner = marks::owner_of(resource, &marks::OWNER_KEYS).map(|owner| format!("owner {owner}"));
    let saved = if let Detail::Snapshot(saved) = &resource.detail { Some(saved) } else { None };
    let cluster = saved.and_then(|it| it.cluster.as_ref()).map(|name| format!("from cluster {name}"));
    let run = saved.and_then(|it| it.run.as_ref()).map(|id| format!("saved by run {id}"));
    [size, cluster, claim, owner, run].into_iter().flatten().collect()
}

/// Why it stays. The words follow its name and a colon.
pub fn reason(item: &Item) -> Option<String> {
    Some(in_words(item.stay.as_ref()?.reason(), &item.resource))
}

fn bonded(bond: Bond, other: &Resource) -> String {
    let verb = match bond {
        Bond::NeededBy => "needed by",
        Bond::HeldBy => "held by",
        Bond::WouldDelete => "deleting it would delete",
        Bond::StaysWith => "stays with",
        Bond::SharesVpcWith => "its VPC is shared with",
    };
    format!("{verb} {other}")
}

fn holder(holder: &Holder, resource: &Resource) -> String {
    let manager = resource.managed_by.as_ref().map(|manager| manager.name.clone());
    let behind = manager.or(holder.owner.as_ref().map(ToString::to_string));
    let reason = match (&behind, &holder.rule_naming) {
        (Some(behind), _) => format!("belongs to {behind}"),
        (None, Some(group)) => format!("has a rule that names {group}"),
        (None, None) if let Some(name) = &holder.cluster => return format!("belongs to cluster {name}"),
        (None, None) => "does not belong to what this run deletes".to_owned(),
    };
    reason + &holder.cluster.as_ref().map(|name| format!(" (cluster {name})")).unwrap_or_default()
}

fn in_words(reason: &Reason, resource: &Resource) -> String {
    match reason {
        Reason::Tagged => format!("tagged {}", marks::KEEP),
        Reason::Borrowed => "tagged as shared with the cluster, not as owned by it".to_owned(),
        Reason::Data => "data, kept by --data keep".to_owned(),
        Reason::Backup => "a backup, which only --data purge deletes".to_owned(),
        Reason::Holder(who) => holder(who, resource),
        Reason::ForSnapshot => "encrypts a volume's snapshot, which is of no use without it".to_owned(),
        Reason::NoLongerOurs => "is no longer part of the cluster".to_owned(),
        Reason::For(bond, other) => bonded(*bond, other),
        Reason::Undecided(Data::Live | Data::ClusterState) => marks::claim_of(resource)
            .map_or_else(|| "holds data".to_owned(), |claim| format!("holds the PersistentVolumeClaim {claim}")),
        Reason::Undecided(Data::Backup) => "is a backup".to_owned(),
        Reason::Undecided(Data::Retained) => "is retained by its stack".to_owned(),
        Reason::Undecided(Data::PerhapsRetained) => {
            "may be retained by its stack, whose template has a condition for that or could not be parsed".to_owned()
        }
        Reason::LeadsTo(other) => format!("points at {other}, which is in use and is not being removed"),
        Reason::LeadsToOtherRegion(host) => format!("points at {host}, in another region"),
        Reason::Serves(other) => format!("serves {other}, which is in use and is not being removed"),
        Reason::PartOf(other) => format!("is part of {other}, which is not being removed"),
        Reason::NamedAfter(cluster) => format!("has the tag, but is named after cluster {cluster}"),
        Reason::HoldsObjectsOf(cluster) => format!("also holds objects of the live cluster {cluster}"),
        Reason::VeleroCopy => "was copied by Velero along with its tags, so it may be another cluster's".to_owned(),
        Reason::Hindered(hindrance) => hindered(hindrance),
        Reason::InStack(stack) => format!("is a member of {stack}, and must be deleted with that stack"),
        Reason::StillRuns if let Some(id) = resource.tag(marks::ROSA_HOSTED_ID) => {
            format!("still runs, and is a worker of the ROSA cluster with the id {id}")
        }
        Reason::StillRuns if marks::read(resource).is_empty() => {
            "still runs, and looks like one of the cluster's nodes, but has no ownership tag".to_owned()
        }
        Reason::StillRuns => "still runs, and is tagged as shared with the cluster, not as owned by it".to_owned(),
        Reason::Protected => "is protected against deletion".to_owned(),
        Reason::KeptControlPlane => format!("tagged {}, which keeps its whole cluster", marks::KEEP),
        Reason::ExcludedMeanwhile => "got an excluded tag or a later expiry date during the sweep".to_owned(),
        Reason::ControlPlaneStays(kept) if marks::keeps_its_cluster(kept) => {
            format!("its cluster is kept by the {} tag on {kept}", marks::KEEP)
        }
        Reason::ControlPlaneStays(plane) => format!("nothing is deleted while {plane} stays"),
        Reason::OnlyIamAndDns => {
            "its cluster has nothing in this region, and may be alive in one that is excluded".to_owned()
        }
        Reason::KeptIn(region) => format!("its cluster is kept in {region}"),
        Reason::Untouchable(what) => format!("is {}", words::untouchable(*what)),
        Reason::GoesWithVpc => "goes only with its VPC".to_owned(),
        Reason::Contested(other) => format!("also has an ownership tag of cluster {other}"),
        Reason::Latecomer => "is newer than the cluster that was agreed to, so it may be a new cluster's".to_owned(),
        Reason::Namesake(place) => format!("may belong to another cluster with the same name in {place}"),
        Reason::Unread(read, failure) => unread(read, failure.as_ref(), resource),
        Reason::OwnedByNoCluster => "has the tag, and belongs to no cluster".to_owned(),
        Reason::OutsidePlan => "is not in the saved plan, or was made anew since".to_owned(),
        Reason::Skipped => "is left out by --only or --skip".to_owned(),
        Reason::NoDeleter => "is of a kind that teardown cannot delete".to_owned(),
        Reason::Managed(manager) => format!("belongs to {}", manager.name),
        Reason::GivenUp(why) => given_up(why),
        Reason::Refused(failure) if failure.class == Class::Busy => format!("AWS is still updating it ({failure})"),
        Reason::Refused(failure) => format!("AWS still refuses to delete it ({failure})"),
        Reason::Waited(first) => format!("time ran out while it waited for {first}"),
        Reason::Deleting => "is being deleted, and has not been seen gone".to_owned(),
        Reason::ListFailed => "could not be listed again, so it may still exist".to_owned(),
    }
}

fn given_up(why: &GivenUp) -> String {
    match why {
        GivenUp::Failed(failure) => failure.to_string(),
        GivenUp::KeepsFailing(why) => format!("its delete keeps failing: {why}"),
        GivenUp::Remade => "keeps coming back, so a controller outside the cluster is probably remaking it".to_owned(),
        GivenUp::StillRefused(failure) => format!("AWS still refuses to delete it ({failure})"),
        GivenUp::Lingers => "AWS accepted the change, but its lists still do not show that".to_owned(),
        GivenUp::Orphaned => "its service has not removed it, long after its cluster was deleted".to_owned(),
        GivenUp::KeptMeanwhile => "a tag that spares it was set while the run was under way".to_owned(),
        GivenUp::Untagged(id, failure) => {
            format!("a rerun could not finish the job without a tag on {id}, which could not be written ({failure})")
        }
    }
}

fn hindered(hindrance: &Hindrance) -> String {
    match hindrance {
        Hindrance::Replicated(regions) => {
            format!("has replication to {}, and AWS does not delete it until that ends", regions.join(", "))
        }
        Hindrance::ReplicaOf(region) => format!("is a replica of the one in {region}"),
        Hindrance::Dnssec => "has DNSSEC key-signing keys".to_owned(),
        Hindrance::AcceleratedRecovery => "has accelerated recovery turned on".to_owned(),
        Hindrance::DeregistrationCooldown => "is in the 24-hour cooldown of its deregistration protection".to_owned(),
        Hindrance::BackupRecoveryPoint => "is a recovery point of AWS Backup".to_owned(),
        Hindrance::DefaultEbsKey => "is the region's default key for new EBS volumes".to_owned(),
        Hindrance::FsxType(name) => format!("is of the type {name}, and teardown deletes only FSx for Lustre"),
        Hindrance::Personal(sign) => format!("has {sign}, so it may be a person's"),
    }
}

fn unread(read: &Read, failure: Option<&Failure>, resource: &Resource) -> String {
    let what = match read {
        Read::Namesakes(_) | Read::UsersElsewhere => {
            let cause = failure.map(|failure| format!(", and {}", errors::unread_regions(failure)));
            return format!("a cluster in another region may own or use it{}", cause.unwrap_or_default());
        }
        Read::Tags(_, id) if *id == resource.id => "its tags".to_owned(),
        Read::Details(_, id) | Read::Links(_, id) if *id == resource.id => "its details".to_owned(),
        Read::Tags(kind, id) | Read::Details(kind, id) | Read::Links(kind, id) | Read::ById(kind, id) => {
            format!("{} {id}", kind.name)
        }
        _ => format!("the list of {}", read.kind().map_or("tags", |kind| kind.name)),
    };
    let cause = failure.map(|failure| format!(" ({failure})")).unwrap_or_default();
    format!("its delete depends on {what}, which could not be read{cause}")
}

/// The words that come before the list of resources that are changed in this way.
pub fn change(deed: &Deed) -> String {
    match deed {
        Deed::RevokeRules { naming } => format!("Revoke the rules that name {} in", naming.join(", ")),
        Deed::RemoveRoutes { to } => format!("Remove the routes to {to} from"),
        Deed::RemoveMember { member } => format!("Take {member} out of"),
        Deed::Untag { keys } => format!("Remove the {} {} from", words::plural(keys.len(), "tag"), keys.join(", ")),
        Deed::Tag { key, value } => format!("Set the tag {key}={value} on"),
        Deed::Snapshot => "Take a snapshot of".to_owned(),
        Deed::StopLaunching => "Stop Karpenter from launching nodes in".to_owned(),
        Deed::DeleteObject { plural } => format!("Delete these {plural}:"),
        Deed::Drain => "Drain".to_owned(),
        Deed::SshHook { log } => format!("Run the SSH hook, with its output in {}, on", log.display()),
    }
}

/// Its `action` and its `detail`, as JSON has them.
pub fn deed(deed: &Deed) -> (&'static str, String) {
    match deed {
        Deed::RevokeRules { naming } => ("revoke-rule", format!("rules that name {}", naming.join(", "))),
        Deed::RemoveRoutes { to } => ("remove-route", format!("routes to {to}")),
        Deed::RemoveMember { member } => ("remove-member", member.clone()),
        Deed::Untag { keys } => ("untag", keys.join(", ")),
        Deed::Tag { key, value } => ("tag", format!("{key}={value}")),
        Deed::Snapshot => ("snapshot", String::new()),
        Deed::StopLaunching => ("stop-launching", "nodepools".to_owned()),
        Deed::DeleteObject { plural } => ("delete-object", (*plural).to_owned()),
        Deed::Drain => ("drain", "nodes".to_owned()),
        // The command is left out, since it may hold a secret.
        Deed::SshHook { log } => ("ssh-hook", format!("output in {}", log.display())),
    }
}

pub fn connection_of(connection: &Connection) -> String {
    match connection {
        Connection::UsedBy(user) => format!("used by {user}"),
        Connection::Lent => "tagged as shared with the cluster".to_owned(),
        Connection::Holds(inner) => format!("holds {inner}"),
        Connection::Trusts(provider) => format!("trusts {provider}"),
        Connection::Tagged => format!("the cluster used it (tag {})", marks::RELATED),
        Connection::LeadsTo(target) => format!("points at {target}"),
        Connection::Admitted => "has an access entry in the cluster".to_owned(),
        Connection::RefersToCluster => "refers to the cluster".to_owned(),
    }
}

pub fn naming_of(naming: &Naming) -> String {
    match naming {
        Naming::Name(_) => "has the cluster's name".to_owned(),
        Naming::Parameter { key, value } => format!("parameter {key}={value}"),
        Naming::Tag { key, value } => format!("tag {key}={value}"),
        Naming::RetainedByItsStack => "was retained by the cluster's stack".to_owned(),
        Naming::IssuerOf(role) => format!("trusted by {role}, which has the cluster's name"),
        Naming::MadeCluster => "created the cluster".to_owned(),
    }
}
