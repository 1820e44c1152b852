//! What the rules need to know about a kind of resource. Each kind's own file fills one in.

use super::relation::Relation;

/// The part that a kind plays in the ownership rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Vpc,
    Subnet,
    /// Network plumbing: ours inside our VPC, and left whole while a tenant lives there.
    Network,
    /// Joins the VPC to another network. Unmarked, it is a tenant.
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
    /// Listed as kept when a cluster uses one that it does not own.
    Supply,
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
    /// Listed for each parent that is ours.
    Under(&'static Kind),
    /// Asked for last, by mark, once the deletes are under way.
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
    pub taggable: bool,
    /// It belongs to the account, so a cluster of the same name in another region may own it.
    pub global: bool,
    /// About how many seconds a delete takes after it is accepted. Zero: gone on reply.
    pub takes: u32,
    /// The kinds that one of these may use, and how.
    pub links_to: &'static [(Relation, &'static Kind)],
    /// The kinds of user that one of these tells of itself.
    pub linked_from: &'static [&'static Kind],
    /// Its delete first takes it out of the VPC, and so destroys the evidence of lying there.
    pub leaves_vpc_first: bool,
    /// AWS deletes one at a time for each parent.
    pub serial: bool,
    /// Its list for a cluster leaves out what bears no mark.
    pub narrows_by_mark: bool,
    /// For merely lying in our VPC it is only detached.
    pub outlives_vpc: bool,
    /// Its ids are never given out again.
    pub has_unique_ids: bool,
    /// Some are a cluster's by name alone, which EC2's index of tags does not show.
    pub is_found_by_name: bool,
    /// `--snapshot-volumes` saves its data.
    pub can_snapshot: bool,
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
            narrows_by_mark: false,
            outlives_vpc: false,
            has_unique_ids: false,
            is_found_by_name: false,
            can_snapshot: false,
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

    /// Whether only a list of all of this kind shows who uses one of `used`. The users of what lies in a VPC
    /// lie there too, and some kinds tell of their own.
    pub fn may_use_unseen(&self, used: &Kind) -> bool {
        used.found != Found::InVpc && !used.linked_from.contains(&self) && self.may_use(used)
    }

    /// Directly, or through what carries it.
    pub fn may_use(&self, used: &Kind) -> bool {
        self.links_to.iter().any(|(relation, kind)| relation.meaning().uses && (*kind == used || kind.may_carry(used)))
    }

    fn may_carry(&self, used: &Kind) -> bool {
        self.links_to
            .iter()
            .any(|(relation, kind)| relation.meaning().is_carrying() && (*kind == used || kind.may_carry(used)))
    }

    pub fn may_be_part_of(&self, parent: &Kind) -> bool {
        self.links_to.iter().any(|(relation, kind)| relation.meaning().is_part() && *kind == parent)
    }

    pub fn may_point_at(&self, other: &Kind) -> bool {
        self.links_to.iter().any(|(relation, kind)| relation.meaning().is_pointing() && *kind == other)
    }

    /// Without a complete list of these, the guards are blind.
    pub fn is_guard(&self) -> bool {
        matches!(self.role, Role::Vpc | Role::Subnet | Role::Instance | Role::Interface)
    }

    pub fn is_network(&self) -> bool {
        matches!(self.role, Role::Vpc | Role::Subnet | Role::Network | Role::Uplink)
    }

    pub fn is_plumbing(&self) -> bool {
        matches!(self.role, Role::Subnet | Role::Network | Role::Balancing | Role::Group)
    }

    /// Whether one of these, or a controller that runs on it, creates resources.
    pub fn makes_things(&self) -> bool {
        matches!(self.role, Role::Instance | Role::ControlPlane | Role::Launcher | Role::Stack)
    }

    pub fn launches_into_subnets(&self) -> bool {
        self.role == Role::Launcher && self.links_to.iter().any(|(_, kind)| kind.role == Role::Subnet)
    }

    /// Whether listing it may take minutes in a big account.
    pub fn is_slow_to_find(&self) -> bool {
        matches!(self.found, Found::OneByOne | Found::Searched)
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

/// What a kind's deleter can do besides listing and deleting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Protection or members cost further calls, made only for what is ours.
    pub inspects: bool,
    /// Its contents must go before it does.
    pub empties: bool,
    /// What it uses costs a further call.
    pub reads_links: bool,
    /// Its service can tell which of them use a given resource.
    pub finds_users: bool,
    /// It can be asked at any time, and without effect, whether its delete is permitted.
    pub probes: bool,
    /// How many one delete call accepts, if several.
    pub batch: Option<usize>,
    /// It can list the likely ones alone, for the deletes to start on.
    pub lists_likely: bool,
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
