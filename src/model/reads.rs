//! The reads that make up a scan, and the one record of how each turned out.
//!
//! A read has a value, has failed, or was not asked. The last two never pass for an empty answer: the resources that
//! a scan found prove that something exists, and only this record can prove that nothing else does.

use std::collections::BTreeMap;

use super::failure::{Failure, Result};
use super::kind::{Found, Kind};
use super::resource::Link;

/// The result of a read. It has no `Default` and no way to become an `Option`, so a caller must handle all three.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Known<T> {
    Yes(T),
    Failed(Failure),
    NotAsked,
}

impl<T> From<Result<T>> for Known<T> {
    fn from(result: Result<T>) -> Self {
        result.map_or_else(Self::Failed, Self::Yes)
    }
}

/// One question to AWS. The kind is the kind of resource that the answer is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    /// EC2's index of tags, searched for the target's ownership tags.
    TagIndex,
    /// The same index, searched for the tags of `teardown keep`.
    KeepIndex,
    /// The tag search, for what has such a tag and this cluster's ownership tag.
    KeepSearch(&'static Kind, String),
    /// EC2's index, searched for names and tag values that merely contain the cluster's name.
    Lookalikes,
    All(&'static Kind),
    ById(&'static Kind, String),
    InVpc(&'static Kind, String),
    /// The resources under the parent with this id, such as a cluster's node groups.
    Children(&'static Kind, String),
    /// The private DNS zones that are associated with this VPC.
    PrivateZones(&'static Kind, String),
    /// The security groups, in any VPC, with a rule that names this group.
    RulesNaming(&'static Kind, String),
    /// The interfaces that EKS made for the cluster. They reveal a control plane that cannot be read.
    ControlPlaneInterfaces(&'static Kind),
    /// One resource's tags, from its own service and during this scan.
    Tags(&'static Kind, String),
    /// One resource's protection, members and holders.
    Details(&'static Kind, String),
    /// What one resource uses.
    Links(&'static Kind, String),
    /// Every resource of the kind and what each uses. For most kinds, `Inventory::missing` expands it into the reads above.
    Users(&'static Kind),
    /// Whether another region has a cluster of this name.
    Namesakes(String),
    /// Whatever uses an IAM role or instance profile in another region.
    UsersElsewhere,
}

impl Read {
    pub fn kind(&self) -> Option<&'static Kind> {
        match self {
            Self::Tags(kind, _) | Self::Details(kind, _) | Self::Links(kind, _) | Self::Users(kind) => Some(kind),
            Self::PrivateZones(kind, _) => Some(kind),
            _ => self.listed_kind(),
        }
    }

    /// The resource, VPC or cluster that it asks about.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::ById(_, id) | Self::InVpc(_, id) | Self::Children(_, id) | Self::RulesNaming(_, id) => Some(id),
            Self::Tags(_, id) | Self::Details(_, id) | Self::Links(_, id) | Self::Namesakes(id) => Some(id),
            Self::PrivateZones(_, id) | Self::KeepSearch(_, id) => Some(id),
            _ => None,
        }
    }

    /// The kind that this read lists, if it is a list.
    pub fn listed_kind(&self) -> Option<&'static Kind> {
        match self {
            Self::All(kind) | Self::ControlPlaneInterfaces(kind) | Self::KeepSearch(kind, _) => Some(kind),
            Self::ById(kind, _) | Self::InVpc(kind, _) | Self::Children(kind, _) | Self::RulesNaming(kind, _) => {
                Some(kind)
            }
            _ => None,
        }
    }

    /// The list of all of a kind, if that answers this read too. For DNS records it does not: that list repeats what an
    /// earlier scan read of the zones that look unchanged. And the tag search lists only the target's resources.
    fn wider(&self) -> Option<Self> {
        match self {
            Self::Children(kind, _) if kind.is_record() => None,
            Self::KeepSearch(..) => None,
            _ => self.listed_kind().map(Self::All),
        }
    }
}

/// Why a read was made, which decides what its failure means. Later variants take precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// To describe related resources and holders. A failure is a warning.
    Report,
    /// To learn whether a delete is safe. A failure blocks the deletes that require the read.
    Guard,
    /// To find the target's resources. After a failure, the run cannot claim that all are gone.
    Search,
}

/// How each read of one scan turned out.
#[derive(Clone, Debug, Default)]
pub struct Reads(BTreeMap<Read, (Known<()>, Purpose)>);

impl Reads {
    pub fn record(&mut self, read: Read, result: Known<()>, purpose: Purpose) {
        self.0.insert(read, (result, purpose));
    }

    /// Notes that a read which was already made is now also wanted for this purpose.
    pub fn raise(&mut self, read: &Read, purpose: Purpose) {
        let answered_by = if self.0.contains_key(read) { None } else { read.wider() };
        if let Some((_, earlier)) = self.0.get_mut(answered_by.as_ref().unwrap_or(read)) {
            *earlier = purpose.max(*earlier);
        }
    }

    /// A list of all of a kind also answers each narrower list that was not made.
    pub fn get(&self, read: &Read) -> Known<()> {
        let recorded = self.0.get(read).or_else(|| self.0.get(&read.wider()?));
        recorded.map_or(Known::NotAsked, |(result, _)| result.clone())
    }

    pub fn has_value(&self, read: &Read) -> bool {
        self.get(read) == Known::Yes(())
    }

    pub fn has_failed(&self, read: &Read) -> bool {
        matches!(self.get(read), Known::Failed(_))
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Read, &Failure, Purpose)> {
        self.0.iter().filter_map(|(read, (result, purpose))| match result {
            Known::Failed(failure) => Some((read, failure, *purpose)),
            Known::Yes(()) | Known::NotAsked => None,
        })
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// The read that finds the other end of a link. None if AWS cannot be asked for it by that word.
pub fn by_id(link: &Link) -> Option<Read> {
    match link.kind.found {
        Found::Searched => None,
        Found::InVpc if !link.kind.has_id(&link.other) => None,
        _ => Some(Read::ById(link.kind, link.other.clone())),
    }
}
