//! Evidence, reasons, hints and changes in words.

use super::{errors, related, words};
use crate::model::detail::Hindrance;
use crate::model::failure::Failure;
use crate::model::kind::Role;
use crate::model::marks::{self, Mark};
use crate::model::outcome::{Deed, Item, Snapshot};
use crate::model::reads::Read;
use crate::model::relation::Passes;
use crate::model::resource::{Data, Resource, Untouchable};
use crate::model::verdict::{BlockReason, Bond, Contrary, Evidence, GivenUp, Holder, KeepReason, Stay};

pub fn mark(mark: &Mark, resource: &Resource) -> String {
    match &mark.key {
        Some(key) => format!("tag {key}={}", resource.tag(key).unwrap_or_default()),
        None => format!("named for {}", mark.cluster),
    }
}

pub fn evidence(item: &Item) -> String {
    let Some(evidence) = &item.evidence else { return "none: it is foreign".to_owned() };
    match evidence {
        Evidence::Mark(found) => mark(found, &item.resource),
        Evidence::Holodeck(name) => format!("tags Project=holodeck and Name={name}"),
        Evidence::Contents(name) if item.resource.record().is_some() => format!("its contents name {name}"),
        Evidence::Contents(name) if item.resource.tag(marks::CILIUM) == Some(name) => {
            format!("tag {}={name}", marks::CILIUM)
        }
        Evidence::Contents(name) => format!("named for {name}"),
        Evidence::Related(tie, naming) => {
            format!("{}; {} (--with-related)", related::naming(naming), related::tie(tie))
        }
        Evidence::AlsoTagged(tags) => {
            let pairs: Vec<String> = tags.iter().map(|(key, value)| format!("{key}={value}")).collect();
            format!("tag {} (--also-tagged)", pairs.join(", "))
        }
        Evidence::Given => "named on the command line".to_owned(),
        Evidence::Through(Passes::AsPart | Passes::Never, parent) => format!("part of {parent}"),
        Evidence::Through(Passes::FromMakers, maker) => format!("made by {maker}"),
        Evidence::Through(Passes::FromTargets, target) => format!("points at {target}"),
        Evidence::Through(Passes::FromVoucher | Passes::FromSubjects, voucher) => format!("goes with {voucher}"),
        Evidence::MadeFor(instance) => format!("made for {instance}"),
        Evidence::Remembered(parent) => format!("was part of {parent}"),
        Evidence::Wears(group) => format!("uses {group}"),
        Evidence::Inside(vpc) => format!("inside {vpc}"),
    }
}

pub fn untouchable(what: Untouchable) -> &'static str {
    match what {
        Untouchable::DefaultVpc => "the default VPC",
        Untouchable::DefaultSubnet => "a default subnet",
        Untouchable::OtherAccount => "owned by another account",
        Untouchable::Caller => "the identity that this run acts as",
        Untouchable::InUntouchableVpc => "part of a VPC that is never deleted",
    }
}

/// Why something stays, and the next step if there is one.
type Words = (String, Option<String>);

fn words(item: &Item) -> Option<Words> {
    Some(match item.stay.as_ref()? {
        Stay::Keep(reason) => kept(reason, &item.resource),
        Stay::Block(reason) => blocked(reason, &item.resource),
    })
}

pub fn reason(item: &Item) -> Option<String> {
    Some(words(item)?.0)
}

pub fn hint(item: &Item) -> Option<String> {
    words(item)?.1
}

fn alone(reason: impl Into<String>) -> Words {
    (reason.into(), None)
}

fn next(reason: impl Into<String>, hint: impl Into<String>) -> Words {
    (reason.into(), Some(hint.into()))
}

fn bonded(bond: Bond, other: &Resource) -> Words {
    let verb = match bond {
        Bond::NeededBy => "needed by",
        Bond::HeldBy => "held by",
        Bond::WouldDelete => "deleting it would delete",
        Bond::StaysWith => "stays with",
        Bond::SharesVpcWith => "its VPC is shared with",
    };
    alone(format!("{verb} {other}"))
}

fn against(contrary: &Contrary) -> String {
    match contrary {
        Contrary::LeadsTo(other) => format!("leads to {other}, which is alive and not the target's"),
        Contrary::LeadsAbroad(host) => format!("leads to {host}, in another region"),
        Contrary::Serves(other) => format!("serves {other}, which is alive and not the target's"),
        Contrary::PartOf(other) => format!("is part of {other}, which is not the target's"),
        Contrary::NamedAfter(cluster) => format!("has the tag, but is named after cluster {cluster}"),
    }
}

fn kept(reason: &KeepReason, resource: &Resource) -> Words {
    match reason {
        KeepReason::Tagged => alone(format!("tagged {}", marks::KEEP)),
        KeepReason::Borrowed => alone("shared: lent to the cluster, not owned by it"),
        KeepReason::Untouchable(what) => alone(format!("is {}", untouchable(*what))),
        KeepReason::GoesWithVpc => alone("goes only with its VPC"),
        KeepReason::Data => next(
            "data, kept by --data keep",
            format!(
                "a later sweep with --data delete would take kept data as leftovers; tag it {} to prevent that",
                marks::KEEP
            ),
        ),
        KeepReason::Contrary(contrary) => alone(against(contrary)),
        KeepReason::Backup => alone("a backup: only --data purge deletes it"),
        KeepReason::For(bond, other) => bonded(*bond, other),
        KeepReason::Holder(who) => holder(who, resource),
        KeepReason::ForSnapshot => alone("encrypts a volume's snapshot, which is of no use without it"),
        KeepReason::NoLongerOurs => alone("is no longer shown to be the target's"),
    }
}

fn holder(holder: &Holder, resource: &Resource) -> Words {
    let manager = resource.managed_by.as_ref().map(|manager| manager.name.clone());
    let behind = manager.or(holder.owner.as_ref().map(ToString::to_string));
    let reason = match (&behind, &holder.rule_naming) {
        (Some(behind), _) => format!("belongs to {behind}"),
        (None, Some(group)) => format!("has a rule that names {group}"),
        (None, None) => "is not part of what is being removed".to_owned(),
    };
    let cluster = holder.cluster.as_ref().map(|name| format!(" (cluster {name})")).unwrap_or_default();
    let subject = behind.unwrap_or_else(|| resource.to_string());
    let hint = if holder.may_leave {
        format!("AWS removes it some time after {subject} is deleted; then run again")
    } else if let Some(name) = &holder.cluster {
        format!("run again once cluster {name} no longer needs what this holds")
    } else if holder.is_plumbing {
        "pass --with-plumbing to remove the VPC's subnets, gateways, tables and groups too".to_owned()
    } else if holder.rule_naming.is_some() {
        "revoke that rule, then run again".to_owned()
    } else {
        format!("delete or move {subject}, then run again")
    };
    next(reason + &cluster, hint)
}

fn blocked(reason: &BlockReason, resource: &Resource) -> Words {
    match reason {
        BlockReason::For(bond, other) => bonded(*bond, other),
        BlockReason::Undecided(Data::Live) if resource.is_volume() => next(
            marks::claim_of(resource)
                .map_or_else(|| "holds data".to_owned(), |claim| format!("holds data of the claim {claim}")),
            "pass --data delete or --data keep, or --snapshot-volumes to save it first",
        ),
        BlockReason::Undecided(Data::Live) => next("holds data", "pass --data delete or --data keep"),
        BlockReason::Undecided(Data::Backup) => next("is a backup", "pass --data purge or --data keep"),
        BlockReason::Undecided(Data::Retained) => next("is retained by its stack", "pass --data delete or --data keep"),
        BlockReason::Contrary(contrary) => next(against(contrary), "run again once its owner has moved or removed it"),
        BlockReason::Hindered(hindrance) => hindered(hindrance),
        BlockReason::InStack(stack) => next(
            format!("is a member of {stack}, which is not being deleted"),
            format!("if the whole stack should go, run `teardown resource {}`", words::quoted(&stack.id)),
        ),
        BlockReason::GivenUp(GivenUp::Untagged(id, failure)) => next(
            format!("a rerun could not finish the job without a tag on {id}, which could not be written ({failure})"),
            errors::hint(failure),
        ),
        BlockReason::GivenUp(GivenUp::Lingers) => {
            next("AWS accepted the change, and still shows it unmade", "run again later")
        }
        BlockReason::StillRuns => next(
            "still runs, and is marked as shared with the cluster, not as its own",
            "end it with whatever made it, such as its stack, then run again",
        ),
        BlockReason::GivenUp(GivenUp::Orphaned) => next(
            "its service has not removed it, long after its cluster went",
            "run again later; only AWS can remove it",
        ),
        BlockReason::Protected => next("protected against deletion", "pass --disable-protection to lift it"),
        BlockReason::KeptControlPlane => {
            let name = marks::read(resource)
                .into_iter()
                .map(|mark| mark.cluster)
                .next()
                .or(marks::holodeck_name(resource).map(str::to_owned));
            let name = words::quoted(name.as_deref().unwrap_or("NAME"));
            next(
                format!("tagged {}, which keeps its whole cluster", marks::KEEP),
                format!("lift it with `teardown keep {name} --remove`, then run again"),
            )
        }
        BlockReason::ControlPlaneStays(plane) => alone(format!("nothing is deleted while {plane} stays")),
        BlockReason::Untouchable(what) => next(format!("is {}", untouchable(*what)), "teardown never deletes it"),
        BlockReason::GoesWithVpc => next("goes only with its VPC", "remove the VPC with `teardown vpc`"),
        // Cluster API gives an EKS cluster a second name.
        BlockReason::Contested(other)
            if resource.kind.role == Role::ControlPlane
                && let Some(second) = marks::read(resource).iter().find(|mark| mark.beats_shared()) =>
        {
            next(
                format!("also claimed by cluster {other}"),
                format!(
                    "if both names are this cluster's, pass --id {} --id {}",
                    words::quoted(&second.cluster),
                    words::quoted(resource.api_name())
                ),
            )
        }
        BlockReason::Contested(other) => {
            next(format!("also claimed by cluster {other}"), "remove whichever tag is wrong, then run again")
        }
        BlockReason::Latecomer => next(
            "appeared during the run in another VPC, so it may be a new cluster's of the same name",
            "if it is this cluster's, run again",
        ),
        BlockReason::Namesake(place) => next(
            format!("may belong to the cluster of the same name in {place}"),
            format!("if it is this cluster's, run `teardown resource {}`", words::quoted(&resource.id)),
        ),
        BlockReason::Unread(read, failure) => unread(read, failure.as_ref(), resource),
        BlockReason::OutsidePlan => next("is not in the plan: it appeared or changed since", "make a new plan"),
        BlockReason::Skipped => next("is left out by --only or --skip", "run again without leaving it out"),
        BlockReason::NoDeleter => next(
            "is of a kind that teardown cannot delete, or is gone and still in the tag search",
            "delete it with its own service's tools; if it is gone, pass --skip other",
        ),
        BlockReason::Managed(manager) => {
            next(format!("belongs to {}", manager.name), format!("delete {}, then run again", manager.name))
        }
        BlockReason::GivenUp(GivenUp::Failed(failure)) => next(failure.to_string(), errors::hint(failure)),
        BlockReason::GivenUp(GivenUp::KeepsFailing(why)) => {
            next(format!("its delete keeps failing: {why}"), "mend what AWS names, then run again")
        }
        BlockReason::GivenUp(GivenUp::Remade) => next(
            "keeps coming back: a controller outside the cluster is probably remaking it",
            "delete the cluster where it is managed (Cluster API, Gardener, Crossplane, GitOps), then run again",
        ),
        BlockReason::Refused(failure) => next(
            format!("AWS still refuses ({failure})"),
            "its holder cannot be seen from this account and region; find it, then run again",
        ),
        BlockReason::Waited(first) => alone(format!("time ran out while it waited for {first}")),
        BlockReason::Deleting => next("being deleted, and not yet seen gone", "run again to see it through"),
        BlockReason::ListFailed => alone("its list failed"),
    }
}

fn hindered(hindrance: &Hindrance) -> Words {
    match hindrance {
        Hindrance::Replicated(regions) => next(
            format!("has replication to {}, and AWS does not delete it until that ends", regions.join(", ")),
            "decide whether the replicas can go; if so, remove them and run again",
        ),
        Hindrance::ReplicaOf(region) => next(
            format!("is a replica of the one in {region}"),
            format!("decide whether the replica can go; if so, remove it from the original in {region}"),
        ),
        Hindrance::Dnssec => next(
            "has DNSSEC key-signing keys",
            "remove the parent zone's DS record, turn DNSSEC signing off, delete the keys, and run again",
        ),
        Hindrance::AcceleratedRecovery => next("has accelerated recovery turned on", "turn that off, then run again"),
        Hindrance::DeregistrationCooldown => {
            next("is in the 24-hour cooldown of its deregistration protection", "run again after the cooldown")
        }
        Hindrance::BackupRecoveryPoint => {
            next("is a recovery point of AWS Backup", "decide whether it can go; if so, delete it in AWS Backup")
        }
        Hindrance::Personal(sign) => {
            next(format!("has {sign}, so it may be a person's"), "remove that if it is not, then run again")
        }
    }
}

fn unread(read: &Read, failure: Option<&Failure>, resource: &Resource) -> Words {
    let what = match read {
        Read::Namesakes(_) | Read::UsersElsewhere => return unread_elsewhere(failure),
        Read::Tags(_, id) if *id == resource.id => "its tags".to_owned(),
        Read::Details(_, id) | Read::Links(_, id) if *id == resource.id => "its details".to_owned(),
        Read::Tags(kind, id) | Read::Details(kind, id) | Read::Links(kind, id) | Read::ById(kind, id) => {
            format!("{} {id}", kind.name)
        }
        _ => format!("the list of {}", read.kind().map_or("tags", |kind| kind.name)),
    };
    let reason = format!("its delete depends on {what}, which could not be read");
    let Some(failure) = failure else { return next(reason, "run again") };
    let is_dns = read.kind().is_some_and(|kind| kind.is_record() && kind.service != resource.kind.service);
    let or_skip = if is_dns { "; or pass --skip route53 if no DNS record points at it" } else { "" };
    next(format!("{reason} ({failure})"), errors::hint(failure) + or_skip)
}

fn unread_elsewhere(failure: Option<&Failure>) -> Words {
    let reason = "a cluster in another region may own or use it";
    let Some(failure) = failure else { return next(reason, "run again") };
    let hint = match &failure.regions[..] {
        [] => errors::hint(failure),
        regions => {
            format!("{}; or pass --exclude-region {} if no cluster is there", errors::hint(failure), regions.join(","))
        }
    };
    next(format!("{reason}, and {}", errors::unread_regions(failure)), hint)
}

pub fn restore_command(snapshot: &Snapshot, region: Option<&str>) -> String {
    let disk = &snapshot.disk;
    let [iops, throughput] = [disk.iops, disk.throughput].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
    let flags = [
        ("snapshot-id", snapshot.id.as_str()),
        ("availability-zone", &disk.zone),
        ("volume-type", &disk.volume_type),
        ("iops", &iops),
        ("throughput", &throughput),
        ("region", region.unwrap_or_default()),
    ];

    let flags = flags.into_iter().filter(|(_, value)| !value.is_empty());
    flags.fold("aws ec2 create-volume".to_owned(), |command, (flag, value)| {
        format!("{command} --{flag} {}", words::quoted(value))
    })
}

/// Its action and its detail.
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
