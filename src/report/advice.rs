//! What a person can do about a resource that stays.
//!
//! The commands here lift a keep, vary how the target's own data is handled, or are `aws` commands. Any command that
//! deletes something more comes from `advice/`, which has planned it.

use super::command::Commands;
use super::errors;
use crate::facts::removal;
use crate::model::detail::Hindrance;
use crate::model::failure::{Class, Failure};
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::outcome::{Item, Summary};
use crate::model::reads::Read;
use crate::model::resource::{Manager, Resource, Untouchable};
use crate::model::target::{DataPolicy, Target};
use crate::model::verdict::{GivenUp, Holder, Reason, Stay};

/// Sentences, each with the command that it introduces, if any.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Advice(pub Vec<(String, Option<String>)>);

impl Advice {
    fn say(sentence: impl Into<String>) -> Self {
        Self(vec![(sentence.into(), None)])
    }

    fn offer(mut self, lead: &str, command: impl Into<Option<String>>) -> Self {
        self.0.extend(command.into().map(|command| (format!("{lead}:"), Some(command))));
        self
    }

    /// For JSON and Markdown.
    pub fn in_one_line(&self) -> Option<String> {
        let part = |(words, command): &(String, Option<String>)| {
            command.as_ref().map_or(words.clone(), |it| format!("{words} `{it}`."))
        };
        (!self.0.is_empty()).then(|| self.0.iter().map(part).collect::<Vec<_>>().join(" "))
    }
}

/// The advice, and then the offered command that deletes the resource, if there is one.
pub fn hint(item: &Item, summary: &Summary, commands: Commands) -> Option<String> {
    let mut offers =
        summary.next.iter().chain(&summary.decisions).filter(|_| item.blocked_by.is_empty() && item.stay.is_some());
    let offer = offers.find(|offer| offer.deletes.iter().any(|it| it.id == item.resource.id));
    of(item, commands).offer("To delete it", offer.map(|offer| commands.removing(&offer.target))).in_one_line()
}

pub fn of(item: &Item, commands: Commands) -> Advice {
    let adviser = Adviser { resource: &item.resource, commands };
    match &item.stay {
        Some(Stay::Block(reason)) => adviser.blocked(reason),
        Some(Stay::Keep(Reason::Holder(holder))) => adviser.holder(holder),
        Some(Stay::Keep(Reason::Data)) => {
            let keep = commands.target.filter(|it| it.scope().is_by_name()).map(|it| commands.about("keep", it, &[]));
            let warning =
                format!("A later sweep with --data delete would take this data, unless it is tagged {}.", marks::KEEP);
            Advice::say(warning).offer("To keep all that is left of the cluster", keep)
        }
        _ => Advice::default(),
    }
}

struct Adviser<'a> {
    resource: &'a Resource,
    commands: Commands<'a>,
}

impl Adviser<'_> {
    fn if_it_is_ours(decision: &str) -> Advice {
        Advice::say(format!("{decision} If it is this cluster's alone, give its id to the command `resource`."))
    }

    fn blocked(&self, reason: &Reason) -> Advice {
        let commands = self.commands;
        match reason {
            Reason::For(..) | Reason::Waited(_) | Reason::ListFailed => Advice::default(),
            Reason::Tagged
            | Reason::Borrowed
            | Reason::Data
            | Reason::Backup
            | Reason::Holder(_)
            | Reason::NoLongerOurs
            | Reason::ForSnapshot => Advice::default(),
            Reason::Undecided(_) => self.undecided(),
            Reason::Protected => Advice::say("Decide whether its deletion protection still has a purpose."),
            Reason::KeptControlPlane => self.lift_keep(self.resource),
            Reason::ControlPlaneStays(kept) if marks::keeps_its_cluster(kept) => self.lift_keep(kept),
            Reason::ControlPlaneStays(_) | Reason::ExcludedMeanwhile => Advice::default(),
            Reason::OnlyIamAndDns => {
                Advice::say("Run again with credentials that can read every region, and no --exclude-region glob.")
            }
            Reason::KeptIn(region) => Advice::say(format!(
                "Decide whether the keep in {region} can be lifted, with `teardown keep --remove` in that region."
            )),
            Reason::Untouchable(Untouchable::OtherRegion) => {
                Advice::say(format!("Run again with --region {}.", self.resource.regions.join(" or ")))
            }
            Reason::Untouchable(_) => Advice::say("teardown never deletes it."),
            Reason::GoesWithVpc => Advice::default().offer(
                "To see what removing the whole VPC would delete",
                self.resource.vpc.as_ref().map(|vpc| commands.teardown("vpc", [vpc.clone(), "--dry-run".to_owned()])),
            ),
            Reason::Contested(_) if marks::read(self.resource).iter().any(|mark| mark.beats_shared()) => Advice::say(
                "Cluster API gives an EKS cluster two names. If both are this cluster's, pass each with --id. If not, decide which cluster owns it.",
            ),
            Reason::Contested(other) => Advice::say(format!(
                "Decide which cluster owns it. If cluster {other} does, remove this cluster's tag from it. If not, remove the tag of {other} and run again."
            )),
            Reason::VeleroCopy => Self::if_it_is_ours("Find out which cluster Velero restored it into."),
            Reason::HoldsObjectsOf(other) => {
                Advice::say(format!("Run again once cluster {other} has gone, or no longer uses this bucket."))
            }
            Reason::NamedAfter(other) => {
                Advice::say(format!("Decide whether it belongs to cluster {other}. If so, remove the tag from it."))
            }
            Reason::LeadsTo(_) | Reason::LeadsToOtherRegion(_) | Reason::Serves(_) | Reason::PartOf(_) => {
                self.or_keep(Advice::say(
                    "Ask the owner of that resource whether it still needs this, and run again once it does not.",
                ))
            }
            Reason::Latecomer => Advice::say("Check whether a new cluster has taken the name. If not, run again."),
            Reason::StillRuns => Advice::say("Decide whether these machines are this cluster's nodes."),
            Reason::OwnedByNoCluster => Advice::say("Decide whether the job that set this tag still needs these."),
            Reason::Namesake(place) => Self::if_it_is_ours(&format!("Decide whether the cluster in {place} uses it.")),
            Reason::Unread(read, failure) => self.unread(read, failure.as_ref()),
            Reason::OutsidePlan => Advice::say("Make and review a new plan with --save-plan."),
            Reason::Skipped => Advice::say("Run again without leaving its kind out."),
            Reason::NoDeleter => Advice::say(
                "Decide whether it can go, and delete it in its own service. If it is already gone, pass --skip other.",
            )
            .offer("To delete it", removal::command(&self.resource.id).map(|words| commands.aws(&words))),
            Reason::Hindered(hindrance) => Advice::say(hindered(hindrance))
                .offer("To delete it", removal::command(&self.resource.id).map(|words| commands.aws(&words))),
            Reason::InStack(stack) => Advice::say(format!("Decide whether all of {stack} can go.")),
            Reason::Managed(manager) => self.managed(manager),
            Reason::GivenUp(why) => self.given_up(why),
            Reason::Refused(failure) if failure.class == Class::Busy => {
                Advice::say(errors::sentence(&errors::hint(failure)))
            }
            Reason::Refused(_) => self.hidden_holder(),
            Reason::Deleting => Advice::say("Run again to see the delete through."),
        }
    }

    fn undecided(&self) -> Advice {
        let commands = self.commands;
        let keep = |it: &mut Target| (it.data, it.snapshots_volumes) = (Some(DataPolicy::Keep), false);
        // A sweep does not know of an earlier run's `--data keep`, so only a keep tag ends its exit 3.
        let for_sweep = commands.target.filter(|_| commands.place.command == "sweep");
        let keep = for_sweep.map(|it| commands.about("keep", it, &[])).or_else(|| commands.again(keep));
        let save = commands.again(|it| it.snapshots_volumes = true).filter(|_| self.resource.is_volume());
        Advice::say("Decide whether this data can go.")
            .offer("To keep it", keep)
            .offer("To save each volume to a snapshot and then delete it", save)
    }

    fn lift_keep(&self, kept: &Resource) -> Advice {
        let own = self.commands.target.filter(|it| it.scope().is_by_name()).cloned();
        let name = marks::read(kept).pop().map(|mark| mark.cluster).or(marks::holodeck_name(kept).map(str::to_owned));
        let cluster = own.or(name.map(|name| Target::cluster(vec![name])));
        let lift = cluster.map(|cluster| self.commands.about("keep", &cluster, &["--remove"]));
        Advice::say("Ask whoever kept the cluster whether it can go.")
            .offer("If it can, lift the keep and run again", lift)
    }

    /// A sweep fails for a stuck cluster until it is gone or kept.
    fn or_keep(&self, advice: Advice) -> Advice {
        let cluster = self.commands.target.filter(|_| self.commands.place.command == "sweep");
        advice.offer(
            "If it must stay, keep the cluster's leftovers",
            cluster.map(|it| self.commands.about("keep", it, &[])),
        )
    }

    fn managed(&self, manager: &Manager) -> Advice {
        let advice = Advice::say(format!("Decide whether {} can go. Only that service can remove this.", manager.name));
        self.or_keep(advice.offer(
            "If it can, delete it and run again",
            manager.removal.as_ref().map(|words| self.commands.aws(words)),
        ))
    }

    fn holder(&self, holder: &Holder) -> Advice {
        let behind = holder.owner.as_deref().unwrap_or(self.resource);
        let is_only_known_as_a_holder = behind.kind.found == Found::Searched || behind.managed_by.is_some();
        if holder.may_leave {
            Advice::say("AWS releases it some time after its owner is deleted. Run again then.")
        } else if let Some(name) = &holder.cluster {
            self.or_keep(Advice::say(format!(
                "Run again once cluster {name} has gone, or no longer needs what this holds."
            )))
        } else if holder.is_plumbing {
            Advice::say(
                "A VPC's subnets, gateways, route tables and groups go only with --with-plumbing, if nobody else uses them.",
            )
        } else if holder.rule_naming.is_some() {
            Advice::say("Decide whether that rule can be revoked.")
        } else if holder.is_detachable {
            Advice::say(
                "Decide with the instance's owner whether it still needs this secondary interface. If not, the command `security-group` detaches it.",
            )
        } else if let Some(manager) = self.resource.managed_by.as_ref().filter(|_| is_only_known_as_a_holder) {
            self.managed(manager)
        } else {
            self.or_keep(Advice::say(format!(
                "Decide with the owner of {behind} whether it can go, or move elsewhere."
            )))
        }
    }

    fn hidden_holder(&self) -> Advice {
        let likely = match self.resource.kind.role {
            Role::Balancing => "an API Gateway VPC link or a VPC endpoint service",
            Role::Group => "a security group rule in a peered VPC",
            _ => "a resource in another account or region",
        };
        self.or_keep(Advice::say(format!(
            "No list here shows what holds it, which may be {likely}. Decide with that one's owner whether it can go."
        )))
    }

    fn given_up(&self, why: &GivenUp) -> Advice {
        match why {
            GivenUp::Failed(failure) if failure.is_for_a_lost_role() => {
                let mut words = removal::words("cloudformation delete-stack --stack-name", &self.resource.id);
                words.extend(["--role-arn", "ROLE_ARN"].map(str::to_owned));
                Advice::default().offer(
                    "Delete the stack with another role that CloudFormation may assume",
                    self.commands.aws(&words),
                )
            }
            GivenUp::Failed(failure) | GivenUp::Untagged(_, failure) => {
                Advice::say(errors::sentence(&errors::hint(failure)))
            }
            GivenUp::StillRefused(_) => self.hidden_holder(),
            GivenUp::KeepsFailing(_) if self.resource.kind.role == Role::Stack => {
                let aws = |command| self.commands.aws(&removal::words(command, &self.resource.id));
                Advice::say("Decide whether the stack can go without the members that fail.")
                    .offer("To see why they fail", aws("cloudformation describe-stack-events --stack-name"))
                    .offer(
                        "To delete the stack and leave them behind",
                        aws("cloudformation delete-stack --deletion-mode FORCE_DELETE_STACK --stack-name"),
                    )
            }
            GivenUp::KeepsFailing(_) => {
                Advice::say("Decide with the owner of what AWS names here whether that can go, and run again.")
            }
            GivenUp::Remade => Advice::say(
                "Delete the cluster where it is managed (Cluster API, Gardener, Crossplane or GitOps), and run again.",
            ),
            GivenUp::Lingers => Advice::say("Run again in a few minutes."),
            GivenUp::Orphaned => {
                Advice::say("Only AWS can remove it. Run again later, and open a support case if it stays.")
            }
            GivenUp::KeptMeanwhile => Advice::default(),
        }
    }

    fn unread(&self, read: &Read, failure: Option<&Failure>) -> Advice {
        let Some(failure) = failure else { return Advice::say("Run again.") };
        let is_dns =
            read.kind().is_some_and(|kind| kind.service == "route53" && kind.service != self.resource.kind.service);
        let other_way = match &failure.regions[..] {
            [] if is_dns => " If no DNS record points at it, you can pass --skip route53 instead.".to_owned(),
            [] => String::new(),
            regions => format!(" Or pass {}.", errors::exclusion_of(regions, failure)),
        };
        Advice::say(errors::sentence(&errors::hint(failure)) + &other_way)
    }
}

fn hindered(hindrance: &Hindrance) -> String {
    match hindrance {
        Hindrance::Replicated(_) => {
            "Decide whether the replicas can go. If so, end the replication and run again.".to_owned()
        }
        Hindrance::ReplicaOf(region) => {
            format!("Decide whether this replica can go. If so, remove it from the original in {region}.")
        }
        Hindrance::Dnssec => {
            "Remove the parent zone's DS record, turn DNSSEC signing off, delete the keys, and run again.".to_owned()
        }
        Hindrance::AcceleratedRecovery => "Turn accelerated recovery off, and run again.".to_owned(),
        Hindrance::DeregistrationCooldown => "Run again after the cooldown.".to_owned(),
        Hindrance::BackupRecoveryPoint => "Decide whether it can go. If so, delete it in AWS Backup.".to_owned(),
        Hindrance::DefaultEbsKey => "Choose another default key for EBS encryption, and run again.".to_owned(),
        Hindrance::FsxType(_) => {
            "Decide whether it can go. Delete its volumes first, and expect a final backup.".to_owned()
        }
        Hindrance::Personal(_) => {
            "Decide whether a person uses it. If not, remove that credential and run again.".to_owned()
        }
    }
}
