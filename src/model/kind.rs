//! What the rules need to know about a kind of resource. Each kind's own file fills one in.

use super::relation::{Pick, Relation};

/// The part that a kind plays in the ownership rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Vpc,
    Subnet,
    /// Gateways, route tables, endpoints and the like. They go with the cluster's VPC, unless it has a tenant.
    Network,
    /// Joins the VPC to another network. Without an ownership tag, it counts as a tenant.
    Uplink,
    /// Balancers and target groups.
    Balancing,
    Group,
    Interface,
    Instance,
    ControlPlane,
    /// Launches instances.
    Launcher,
    Stack,
    /// Addresses, volumes, roles and keys, which a cluster often uses without owning them.
    Attachable,
    Other,
}

/// How discovery finds the resources of a kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    /// By id, from EC2's index of tags.
    ByTag,
    /// By tag, and by the VPC that it lies in.
    InVpc,
    /// No filter exists: all are listed, with their tags.
    Listed,
    /// All are listed, and each one's tags cost a call.
    OneByOne,
    /// By id, from the tag search, since listing all is slow. Each one's tags cost a call.
    BySearch,
    /// Listed for each parent that is ours.
    Under(&'static Kind),
    /// Only by the tag search, the Resource Groups Tagging API. This is for the kinds that teardown cannot delete.
    Searched,
}

pub struct Kind {
    pub name: &'static str,
    /// The word that `--only` and `--skip` take for its service.
    pub service: &'static str,
    pub role: Role,
    pub found: Found,
    /// How its ids begin, if they are not ARNs.
    pub prefix: Option<&'static str>,
    /// `service:type` as in its ARNs.
    pub arn_type: &'static str,
    /// Its CloudFormation type, without `AWS::`.
    pub stack_type: &'static str,
    /// Whether teardown may write tags on it.
    pub taggable: bool,
    /// A resource of this kind is in no region, so a cluster of the same name in another region may own it.
    pub global: bool,
    /// About how many seconds a delete takes after it is accepted. Zero: gone on reply.
    pub takes: u32,
    /// The kinds that one of these may use, and how.
    pub links_to: &'static [(Relation, &'static Kind)],
    /// The kinds that this resource's own API reports as its users, as a volume lists its instances.
    pub linked_from: &'static [&'static Kind],
    /// Its delete first takes it out of the VPC, and so destroys the evidence of lying there.
    pub leaves_vpc_first: bool,
    /// AWS deletes one at a time for each parent.
    pub serial: bool,
    /// Without an ownership tag of its own, it is only detached from the cluster's VPC, and not deleted.
    pub outlives_vpc: bool,
    /// Its ids are never given out again.
    pub has_unique_ids: bool,
}

impl Kind {
    pub const fn new(name: &'static str, service: &'static str, role: Role, found: Found) -> Self {
        Self {
            name,
            service,
            role,
            found,
            prefix: None,
            arn_type: "",
            stack_type: "",
            taggable: true,
            global: false,
            takes: 0,
            links_to: &[],
            linked_from: &[],
            leaves_vpc_first: false,
            serial: false,
            outlives_vpc: false,
            has_unique_ids: false,
        }
    }

    pub const fn ec2(name: &'static str, prefix: &'static str, role: Role, found: Found) -> Self {
        Self { prefix: Some(prefix), ..Self::new(name, "ec2", role, found) }
    }

    pub const fn known_as(self, arn_type: &'static str, stack_type: &'static str) -> Self {
        Self { arn_type, stack_type, ..self }
    }

    pub const fn linking_to(self, links_to: &'static [(Relation, &'static Kind)]) -> Self {
        Self { links_to, ..self }
    }

    pub const fn linked_from(self, linked_from: &'static [&'static Kind]) -> Self {
        Self { linked_from, ..self }
    }

    /// Whether one of these may use one of `used`, directly or through a launch template or instance profile.
    pub fn may_use(&self, used: &Kind) -> bool {
        self.links_to.iter().any(|(relation, kind)| relation.is_use() && (*kind == used || kind.may_carry(used)))
    }

    fn may_carry(&self, used: &Kind) -> bool {
        self.linked_kinds(Relation::Carries).any(|kind| kind == used || kind.may_carry(used))
    }

    /// The kinds that one of these may have such a relation to.
    pub fn linked_kinds(&self, pick: impl Pick) -> impl Iterator<Item = &'static Kind> {
        self.links_to.iter().filter(move |(relation, _)| pick.picks(*relation)).map(|(_, kind)| *kind)
    }

    /// Whether it is the kind of DNS records.
    pub fn is_record(&self) -> bool {
        self.linked_kinds(Relation::PointsAt).next().is_some()
    }

    /// Whether nothing may be deleted without a complete list of this kind, which shows who else uses a VPC.
    pub fn is_guard(&self) -> bool {
        matches!(self.role, Role::Vpc | Role::Subnet | Role::Instance | Role::Interface)
    }

    pub fn is_network(&self) -> bool {
        matches!(self.role, Role::Vpc | Role::Subnet | Role::Network | Role::Uplink)
    }

    /// Whether an untagged resource of this kind goes with its VPC. One of any other kind is a tenant there.
    pub fn is_plumbing(&self) -> bool {
        matches!(self.role, Role::Subnet | Role::Network | Role::Balancing | Role::Group)
    }

    /// Whether one of these, or a controller that runs on it, creates resources.
    pub fn makes_things(&self) -> bool {
        self.is_machine() || self.role == Role::Stack
    }

    /// Whether it runs the cluster's workloads or control plane, or launches what does.
    pub fn is_machine(&self) -> bool {
        matches!(self.role, Role::Instance | Role::ControlPlane | Role::Launcher)
    }

    /// Whether listing it may take minutes in a big account.
    pub fn is_slow_to_find(&self) -> bool {
        matches!(self.found, Found::OneByOne | Found::BySearch | Found::Searched)
    }

    pub fn is_listed_without_tags(&self) -> bool {
        matches!(self.found, Found::OneByOne | Found::BySearch)
    }

    pub fn has_id(&self, id: &str) -> bool {
        let digits = self.prefix.and_then(|prefix| id.strip_prefix(prefix));
        digits.is_some_and(|rest| {
            // A fleet's id is a UUID; elsewhere a dash means a longer prefix, as in `vpce-svc-`.
            let is_part = |byte: u8| byte.is_ascii_alphanumeric() || (byte == b'-' && self.role == Role::Launcher);
            !rest.is_empty() && rest.bytes().all(is_part)
        })
    }
}

/// How far a bulk read of tags can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bulk {
    /// It comes from the kind's own service, and leaves nothing out.
    Own,
    /// The tag search, which lags, and leaves out what has no tag.
    Search,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probe {
    /// EC2's `DryRun`, which can be sent at any time.
    DryRun,
    /// The delete itself, sent while AWS is sure to refuse it, as for a zone that still has records.
    RefusedDelete,
}

/// What a kind's deleter can do besides listing and deleting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Protection or members cost further calls, made only for what is ours.
    pub inspects: bool,
    /// Inspection only shows its protection, which AWS also enforces on the delete. Reading more than this many
    /// would wait on a rate limit.
    pub inspects_at_most: Option<usize>,
    /// Only inspection shows when it was made.
    pub is_dated_by_inspection: bool,
    /// Its contents must go before it does.
    pub empties: bool,
    /// What it uses costs a further call.
    pub reads_links: bool,
    /// It can find out whether its delete is permitted without deleting anything.
    pub probe: Option<Probe>,
    /// How many one delete call accepts, if several.
    pub batch: Option<usize>,
    /// The tags of all can be read a page at a time.
    pub bulk: Option<Bulk>,
}

/// Kinds refer to each other in circles.
impl std::fmt::Debug for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Kind {}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.name.cmp(other.name)
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
