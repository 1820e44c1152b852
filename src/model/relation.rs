//! How a resource A stands to a resource B, and the one table of what follows from that.
//!
//! Kinds name relations. All other code asks [`Relation::meaning`].

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Relation {
    /// An instance and its subnet.
    Needs,
    /// As `Needs`, but AWS lets them go in any order: an instance and its key pair.
    Uses,
    /// A route table and a gateway.
    RoutesTo,
    /// A security group, and a group that one of its rules names.
    Names,
    /// A passes B on to whatever needs A: an instance profile and its role.
    Carries,
    /// A root volume and its instance.
    DiesWith,
    /// A member and its stack, by the stack's own list.
    MemberOf,
    /// A's tags name the stack B. Tags get copied, so that is less than `MemberOf`.
    MadeIn,
    /// A node group and its cluster.
    ChildOf,
    /// As `ChildOf`, but B does not work without A: an OIDC provider and its cluster.
    PartOf,
    /// A member, and the stack whose template retains it.
    RetainedBy,
    /// A mount target and its file system.
    Exposes,
    /// An instance and its spot request.
    MadeBy,
    /// A DNS record and what its values lead to.
    PointsAt,
    /// A DNS record and the record that vouches for it.
    Follows,
    /// A registry record and a record that it speaks for.
    SpeaksFor,
    /// A target group and its target.
    SendsTo,
    /// A role and an OIDC provider that may assume it.
    Trusts,
    /// A security group, and the balancer that the cloud controller wrote one of its rules for.
    OpensTo,
    /// A launch template, and the bucket in which its cluster's tool keeps its state.
    ReadsFrom,
}

/// How they go, when both do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// B's delete removes A, and they cannot be parted.
    Together,
    /// B's delete removes A, but A can also go singly.
    ByStack,
    AFirst,
    BFirst,
    Any,
}

/// Whether A is ours when B is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passes {
    Never,
    AsPart,
    /// If all of A's makers are ours.
    FromMakers,
    /// If all that A points at is ours.
    FromTargets,
    /// If B has evidence that speaks for A too.
    FromVoucher,
    /// If all that A speaks for is ours.
    FromSubjects,
}

/// Whether a foreign A stands in the way of our B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    No,
    Yes,
    /// Not A itself, but whoever uses A.
    ThroughUsers,
    /// Until A's rule is revoked.
    ByRule,
    /// No, but A's route is removed first.
    ByRoute,
    /// No, but A's rule is revoked first.
    ByOpening,
}

/// What follows for the report, where nothing follows for ownership.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tells {
    Nothing,
    /// A is tied to the cluster that B belongs to.
    Trust,
    /// B may hold the state of A's cluster.
    State,
}

/// Whether A stays when our B does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spares {
    No,
    Always,
    /// If B stays for its own sake, and not merely because something needs it.
    IfWhole,
}

/// Whose VPC tells which of several namesakes the other belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Places {
    Neither,
    ByA,
    Both,
}

/// Whether a scan that has found one end asks for the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fetch {
    No,
    Yes,
    /// Even if `--skip` leaves its kind out, since it decides a delete.
    Always,
}

/// Whether an A that was ours through B still is, once B has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlives {
    /// A goes first, so the question does not arise.
    Never,
    /// Only while it is being deleted or still names B. Otherwise someone has parted the two in time.
    IfBound,
    AsOurs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub tells: Tells,
    pub outlives: Outlives,
    /// Traffic for A ends up at B.
    pub leads: bool,
    /// A's author wanted it to survive B, so it counts as data.
    pub makes_data: bool,
    pub order: Order,
    pub passes: Passes,
    pub holds: Holds,
    pub spares: Spares,
    pub places: Places,
    pub fetch: Fetch,
    /// If A stays, B stays.
    pub keeps_b: bool,
    /// A uses B. That is no ownership, but it is reported.
    pub uses: bool,
    /// A foreign B holds our A.
    pub b_owns_a: bool,
    /// Our A cannot be judged while B cannot be read.
    pub b_must_be_read: bool,
}

impl Relation {
    #[rustfmt::skip]
    pub const fn meaning(self) -> Meaning {
        use {Fetch as F, Outlives as V, Holds as H, Order as O, Passes as P, Places as L, Spares as S, Tells as T};
        const Y: bool = true;
        const N: bool = false;
        let (order, passes, holds, spares, places, fetch, outlives, tells, [keeps_b, uses, b_owns_a, b_must_be_read, leads, makes_data]) = match self {
            Self::Needs      => (O::AFirst,   P::Never,        H::Yes,          S::No,      L::ByA,     F::Yes,    V::Never,   T::Nothing, [Y, Y, N, N, N, N]),
            Self::Uses       => (O::Any,      P::Never,        H::Yes,          S::No,      L::ByA,     F::Yes,    V::Never,   T::Nothing, [Y, Y, N, N, N, N]),
            Self::RoutesTo   => (O::Any,      P::Never,        H::ByRoute,      S::No,      L::ByA,     F::Yes,    V::Never,   T::Nothing, [Y, N, N, N, N, N]),
            Self::Names      => (O::Any,      P::Never,        H::ByRule,       S::No,      L::ByA,     F::No,     V::Never,   T::Nothing, [N, N, N, N, N, N]),
            Self::Carries    => (O::AFirst,   P::Never,        H::ThroughUsers, S::No,      L::ByA,     F::Yes,    V::Never,   T::Nothing, [Y, Y, N, N, N, N]),
            Self::DiesWith   => (O::Together, P::AsPart,       H::Yes,          S::Always,  L::Both,    F::Always, V::IfBound, T::Nothing, [Y, N, Y, Y, N, N]),
            Self::MemberOf   => (O::ByStack,  P::AsPart,       H::Yes,          S::IfWhole, L::ByA,     F::Always, V::AsOurs,  T::Nothing, [Y, N, N, N, N, N]),
            Self::MadeIn     => (O::Any,      P::Never,        H::No,           S::No,      L::ByA,     F::No,     V::Never,   T::Nothing, [N, N, N, Y, N, N]),
            Self::ChildOf    => (O::AFirst,   P::AsPart,       H::Yes,          S::IfWhole, L::Both,    F::Yes,    V::Never,   T::Nothing, [Y, N, N, N, N, N]),
            Self::PartOf     => (O::AFirst,   P::AsPart,       H::Yes,          S::Always,  L::Both,    F::Yes,    V::Never,   T::Nothing, [Y, N, N, N, N, N]),
            Self::RetainedBy => (O::Any,      P::Never,        H::No,           S::No,      L::ByA,     F::No,     V::Never,   T::Nothing, [N, N, N, N, N, Y]),
            Self::Exposes    => (O::AFirst,   P::AsPart,       H::Yes,          S::No,      L::ByA,     F::Yes,    V::Never,   T::Nothing, [Y, N, N, N, N, N]),
            Self::MadeBy     => (O::BFirst,   P::FromMakers,   H::No,           S::Always,  L::ByA,     F::Yes,    V::AsOurs,  T::Nothing, [N, N, Y, Y, N, N]),
            Self::PointsAt   => (O::AFirst,   P::FromTargets,  H::No,           S::Always,  L::Neither, F::No,     V::Never,   T::Nothing, [N, N, N, N, Y, N]),
            Self::Follows    => (O::AFirst,   P::FromVoucher,  H::No,           S::Always,  L::Neither, F::No,     V::Never,   T::Nothing, [N, N, N, N, N, N]),
            Self::SpeaksFor  => (O::AFirst,   P::FromSubjects, H::No,           S::Always,  L::Neither, F::No,     V::Never,   T::Nothing, [N, N, N, N, N, N]),
            Self::SendsTo    => (O::Any,      P::Never,        H::No,           S::No,      L::Neither, F::No,     V::Never,   T::Nothing, [N, N, N, N, Y, N]),
            Self::Trusts     => (O::Any,      P::Never,        H::No,           S::No,      L::Neither, F::No,     V::Never,   T::Trust,   [N, N, N, N, N, N]),
            Self::OpensTo    => (O::Any,      P::Never,        H::ByOpening,    S::No,      L::Neither, F::No,     V::Never,   T::Nothing, [N, N, N, N, N, N]),
            Self::ReadsFrom  => (O::Any,      P::Never,        H::No,           S::No,      L::Neither, F::No,     V::Never,   T::State,   [N, N, N, N, N, N]),
        };
        Meaning { tells, outlives, leads, makes_data, order, passes, holds, spares, places, fetch, keeps_b, uses, b_owns_a, b_must_be_read } }
}

/// The questions that the rules ask most.
impl Meaning {
    pub fn is_inseparable(self) -> bool {
        self.order == Order::Together
    }

    pub fn is_membership(self) -> bool {
        self.order == Order::ByStack
    }

    /// B's delete removes A.
    pub fn takes_along(self) -> bool {
        self.is_inseparable() || self.is_membership()
    }

    /// AWS refuses to delete B while A uses it.
    pub fn is_need(self) -> bool {
        self.uses && self.order == Order::AFirst && self.holds == Holds::Yes
    }

    /// A stands in the way of B's delete, and is not removed by it.
    pub fn is_holding(self) -> bool {
        matches!(self.holds, Holds::Yes | Holds::ByRule) && !self.takes_along()
    }

    pub fn is_part(self) -> bool {
        self.passes == Passes::AsPart
    }

    pub fn is_making(self) -> bool {
        self.passes == Passes::FromMakers
    }

    pub fn is_pointing(self) -> bool {
        self.passes == Passes::FromTargets
    }

    /// One record is evidence for the other.
    pub fn is_vouching(self) -> bool {
        matches!(self.passes, Passes::FromVoucher | Passes::FromSubjects)
    }

    /// A's own tags name B as where it came from, and nothing else follows from that.
    pub fn is_origin(self) -> bool {
        self.b_must_be_read && self.passes == Passes::Never
    }

    pub fn is_carrying(self) -> bool {
        self.holds == Holds::ThroughUsers
    }

    pub fn is_rule(self) -> bool {
        matches!(self.holds, Holds::ByRule | Holds::ByOpening)
    }

    pub fn is_trust(self) -> bool {
        self.tells == Tells::Trust
    }

    /// A is in the stack B.
    pub fn is_in_stack(self) -> bool {
        self.is_membership() || self.is_origin()
    }

    pub fn is_route(self) -> bool {
        self.holds == Holds::ByRoute
    }
}

/// Picks relations by what they mean.
pub type Sense = fn(Meaning) -> bool;
