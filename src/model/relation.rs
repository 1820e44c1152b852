//! How one resource (A) is related to another (B), and what follows from that.
//!
//! Each kind's file names its relations. A rule that means one relation names it too. [`Relation::meaning`] holds
//! what several relations have in common.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Relation {
    /// AWS refuses to delete B while A exists: an instance and its subnet.
    Needs,
    /// As `Needs`, but AWS lets them go in any order: an instance and its key pair.
    Uses,
    /// As `Uses`, but B serves the whole account, so it is not related to A's cluster: a flow log and its bucket.
    UsesShared,
    /// A route table and a gateway.
    RoutesTo,
    /// A security group, and a group that one of its rules names.
    Names,
    /// A passes B on to whatever needs A: an instance profile and its role, or a launch template and its group.
    Carries,
    /// B's delete always removes A: a root volume and its instance.
    DiesWith,
    /// A member and its stack, by the stack's own list.
    MemberOf,
    /// A's tags name the stack B. Tags get copied, for instance to a scaling group's nodes, so this proves less.
    MadeIn,
    /// A node group and its cluster.
    ChildOf,
    /// As `ChildOf`, but B does not work without A: an OIDC provider and its cluster.
    PartOf,
    /// A member, and the stack whose template retains it. One that is only perhaps retained is `MemberOf` too.
    RetainedBy,
    /// A mount target and its file system.
    Exposes,
    /// An instance and the fleet that launched it, or a CNI interface and its node.
    MadeBy,
    /// An instance and its spot request, which must be read to learn whether it would launch another.
    RequestedBy,
    /// A DNS record and what its values lead to.
    PointsAt,
    /// A CNAME or alias record, and a record of the name that it leads to.
    Aliases,
    /// A DNS record and the external-dns TXT record that names its owner.
    Follows,
    /// An external-dns TXT record and a record whose owner it names.
    SpeaksFor,
    /// A target group and its target.
    SendsTo,
    /// An access entry, and the role that it lets into the cluster. The cluster does not depend on that role.
    Admits,
    /// A private zone, and a VPC that it is associated with.
    ResolvesIn,
    /// A role and an OIDC provider that may assume it.
    Trusts,
    /// A security group, and the load balancer that the cloud controller wrote one of its rules for.
    OpensTo,
    /// A launch template, and the bucket in which kOps keeps the cluster's state.
    ReadsFrom,
}

/// The order of the two deletes, when both resources go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// B's delete removes A, and they cannot be separated.
    Together,
    /// B's delete removes A, but A can also be deleted by itself.
    ByStack,
    AFirst,
    BFirst,
    Any,
}

/// Whether A stays when the target's B stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spares {
    No,
    Always,
    /// Only if B stays for a reason of its own, and not merely because something needs it.
    IfWhole,
}

#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub order: Order,
    /// A belongs to the target whenever B does.
    pub is_part: bool,
    /// Someone else's A always prevents the delete of the target's B.
    pub holds: bool,
    pub spares: Spares,
    /// If A stays, B stays.
    pub keeps_b: bool,
}

impl Relation {
    pub const fn meaning(self) -> Meaning {
        let none = Meaning { order: Order::Any, is_part: false, holds: false, spares: Spares::No, keeps_b: false };
        let needs = Meaning { order: Order::AFirst, holds: true, keeps_b: true, ..none };
        let part = Meaning { is_part: true, ..needs };
        let record = Meaning { order: Order::AFirst, spares: Spares::Always, ..none };
        match self {
            Self::Needs => needs,
            Self::Uses | Self::UsesShared | Self::Admits => Meaning { order: Order::Any, ..needs },
            Self::RoutesTo => Meaning { keeps_b: true, ..none },
            Self::Carries => Meaning { holds: false, ..needs },
            Self::DiesWith => Meaning { order: Order::Together, spares: Spares::Always, ..part },
            Self::MemberOf => Meaning { order: Order::ByStack, spares: Spares::IfWhole, ..part },
            Self::ChildOf => Meaning { spares: Spares::IfWhole, ..part },
            Self::PartOf => Meaning { spares: Spares::Always, ..part },
            Self::Exposes => part,
            Self::RetainedBy => Meaning { is_part: true, spares: Spares::IfWhole, ..none },
            Self::Aliases => Meaning { spares: Spares::Always, ..none },
            Self::MadeBy => Meaning { order: Order::BFirst, spares: Spares::Always, ..none },
            Self::PointsAt | Self::Follows | Self::SpeaksFor | Self::ResolvesIn => record,
            Self::Names | Self::MadeIn | Self::RequestedBy | Self::SendsTo => none,
            Self::Trusts | Self::OpensTo | Self::ReadsFrom => none,
        }
    }

    /// A uses B. That is no sign of ownership.
    pub fn is_use(self) -> bool {
        matches!(self, Self::Needs | Self::Uses | Self::UsesShared | Self::Carries | Self::Admits)
    }

    pub fn is_part(self) -> bool {
        self.meaning().is_part
    }

    /// B's delete removes A.
    pub fn takes_along(self) -> bool {
        matches!(self, Self::DiesWith | Self::MemberOf)
    }

    /// A stands in the way of B's delete, and is not removed by it.
    pub fn is_holding(self) -> bool {
        (self.meaning().holds || self == Self::Names) && !self.takes_along()
    }

    /// The security group A has a rule that is revoked when B goes.
    pub fn is_rule(self) -> bool {
        matches!(self, Self::Names | Self::OpensTo)
    }

    /// The stack B lists A, whether or not its delete removes A.
    pub fn is_member(self) -> bool {
        matches!(self, Self::MemberOf | Self::RetainedBy)
    }

    pub fn is_in_stack(self) -> bool {
        self.is_member() || self == Self::MadeIn
    }

    /// One DNS record is the evidence for the other.
    pub fn is_vouching(self) -> bool {
        matches!(self, Self::Follows | Self::SpeaksFor)
    }
}

/// Selects relations. A single relation selects itself, and a predicate selects those that it accepts.
pub trait Pick: Copy + 'static {
    fn picks(self, relation: Relation) -> bool;
}

impl Pick for Relation {
    fn picks(self, relation: Relation) -> bool {
        self == relation
    }
}

impl<F: Fn(Relation) -> bool + Copy + 'static> Pick for F {
    fn picks(self, relation: Relation) -> bool {
        self(relation)
    }
}
