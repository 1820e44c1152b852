//! Which reads a scan wants, given what it has found so far. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};

use super::Depth;
use crate::engine::cloud::Search;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::relation::Relation;
use crate::model::resource::Link;
use crate::model::target::{Scope, Target};
use crate::rules::laws::required_reads::{Requirements, by_id};
use crate::rules::ownership::{self, Claims};
use crate::rules::related::signs::{self, Signs};
use crate::rules::{Case, related};

/// An IAM policy or profile that is this much older than everything in the cluster was not made for it. The margin is
/// wide because nodes are replaced, and may be all that dates a cluster.
const LONGEST_SETUP: SignedDuration = SignedDuration::from_hours(90 * 24);

/// What a scan is for.
pub struct Subject {
    pub targets: Vec<Target>,
    pub skipped: BTreeSet<&'static str>,
    /// It looks for every cluster, as `list` and `sweep` do.
    pub whole_region: bool,
    /// It also lists the rarer EC2 kinds in which `orphans` looks.
    pub also_lists: Vec<&'static Kind>,
}

impl Subject {
    pub fn search(&self) -> Search {
        let mut search = Search::default();
        for target in self.targets.iter().filter(|_| !self.whole_region) {
            search.clusters.extend(target.names().iter().cloned());
            search.tags.extend(target.reach.also_tagged.clone());
        }
        search
    }

    fn skips(&self, kind: &Kind) -> bool {
        self.skipped.contains(kind.name) && !kind.is_guard()
    }

    /// Whether the kind is listed even when nothing has led to it.
    fn lists(&self, kind: &Kind) -> bool {
        !self.skips(kind) && (self.whole_region || self.targets.iter().any(|target| target.scope().lists(kind)))
    }
}

struct Wanted<'a> {
    subject: &'a Subject,
    inventory: &'a Inventory,
    reads: BTreeMap<Read, Purpose>,
}

/// Each read that the scan wants and why, whether or not it has been made yet. There is a memory for each target.
pub fn wanted(
    subject: &Subject,
    inventory: &Inventory,
    memories: &[Rc<Memory>],
    depth: Depth,
) -> BTreeMap<Read, Purpose> {
    let mut wanted = Wanted { subject, inventory, reads: BTreeMap::new() };
    wanted.starting_points(depth);
    let (mut required, mut oldest) = (BTreeMap::new(), Vec::new());
    for (target, memory) in subject.targets.iter().zip(memories) {
        wanted.remembered(target, memory);
        let case = Case { inventory, target, memory };
        let own = ownership::claim(case);
        oldest.push(oldest_of(case, &own));
        let with_related = related::of_whole_cluster(case, &own, |whole, claims, signs| {
            wanted.related(whole, claims, &signs);
            related::claims_before_usage_check(case, claims, &signs)
        });
        // Without `--with-related`, the report still plans a further run with it, which would remember nothing.
        let further = (Case { memory: &Memory::default(), ..case }, Purpose::Report);
        let for_related = if target.reach.with_related { (case, Purpose::Guard) } else { further };
        let with_related = with_related.flatten().map(|claims| (claims, for_related));
        for (claims, (case, purpose)) in with_related.into_iter().chain([(own, (case, Purpose::Guard))]) {
            let requirements = Requirements::new(case, &claims);
            for read in claims.ours().flat_map(|at| requirements.of(at)) {
                raise(&mut required, read, purpose);
            }
            wanted.around(case, &claims);
        }
    }
    for (read, purpose) in required {
        inventory.missing(&read).into_iter().for_each(|(read, _)| raise(&mut wanted.reads, read, purpose));
    }
    // The cluster's age is known only once everything else has been read.
    if wanted.reads.keys().all(|read| inventory.findings.reads.get(read) != Known::NotAsked) {
        oldest.into_iter().for_each(|oldest| wanted.recent_tags(oldest));
    }
    wanted.reads
}

/// The creation time of the target's oldest resource, in this scan or an earlier one.
fn oldest_of(case: Case, claims: &Claims) -> Option<Timestamp> {
    let earlier = case.memory.consent.iter().flat_map(|consent| consent.known.0.values().copied());
    claims.ours().map(|at| case.inventory[at].created).chain(earlier).flatten().min()
}

fn raise(reads: &mut BTreeMap<Read, Purpose>, read: Read, purpose: Purpose) {
    let earlier = reads.entry(read).or_insert(purpose);
    *earlier = purpose.max(*earlier);
}

impl Wanted<'_> {
    fn add(&mut self, read: Read, purpose: Purpose) {
        // Only the safety of a delete justifies reading a kind that the user left out.
        if purpose == Purpose::Guard || read.kind().is_none_or(|kind| !self.subject.skips(kind)) {
            raise(&mut self.reads, read, purpose);
        }
    }

    fn add_by_id(&mut self, kind: &'static Kind, id: &str, purpose: Purpose) {
        if kind.role == Role::Vpc {
            self.add_contents(id, purpose);
        } else if self.inventory.named(kind, id).is_empty() {
            self.add(Read::ById(kind, id.to_owned()), purpose);
        }
    }

    fn add_other_end(&mut self, link: &Link) {
        if self.inventory.resolve(link).is_empty() {
            by_id(link).into_iter().for_each(|read| self.add(read, Purpose::Report));
        }
    }

    /// The tags of some kinds are otherwise read once a run.
    fn add_fresh_tags(&mut self, at: Idx) {
        let resource = &self.inventory[at];
        if resource.kind.found == Found::OneByOne {
            self.add(Read::Tags(resource.kind, resource.id.clone()), Purpose::Guard);
        }
    }

    /// The unread tags of this resource, and of whatever it uses or is used by.
    fn add_unread_tags_around(&mut self, at: Idx) {
        let inventory = self.inventory;
        let neighbours = inventory.relations(at).chain(inventory.related_to(at)).map(|(_, other)| other);
        for near in neighbours.chain([at]).filter(|&it| inventory.findings.tags_unread.contains(&inventory[it].id)) {
            self.add_fresh_tags(near);
        }
    }

    /// The unread tags of every resource that may have been made for the cluster, going by its age.
    fn recent_tags(&mut self, oldest: Option<Timestamp>) {
        let inventory = self.inventory;
        // With nothing dated, as in a `verify` of a cluster that has gone, every resource counts as recent.
        let limit = oldest.and_then(|oldest| oldest.checked_sub(LONGEST_SETUP).ok());
        for at in inventory.findings.tags_unread.iter().filter_map(|id| inventory.find(id)) {
            if inventory[at].created.zip(limit).is_none_or(|(created, limit)| created >= limit) {
                self.add_fresh_tags(at);
            }
        }
    }

    fn add_contents(&mut self, vpc: &str, purpose: Purpose) {
        let is_whole = self.subject.targets.iter().any(|it| it.scope().takes_plumbing() || it.scope().is_by_name());
        for kind in self.inventory.kinds().filter(|kind| kind.found == Found::InVpc) {
            if is_whole || kind.is_guard() || kind.role == Role::Group {
                self.add(Read::InVpc(kind, vpc.to_owned()), purpose);
            }
        }
    }

    /// The reads that every scan starts with, and a read by id for each resource that EC2's tag index has shown.
    fn starting_points(&mut self, depth: Depth) {
        let (subject, inventory) = (self.subject, self.inventory);
        if subject.whole_region || !subject.search().clusters.is_empty() {
            self.add(Read::TagIndex, Purpose::Search);
        }
        for kind in inventory.kinds().filter(|kind| subject.lists(kind)) {
            let is_listed = match kind.found {
                Found::Listed | Found::OneByOne | Found::Searched => true,
                // Other EC2 kinds are rare, and are listed only if the index shows a tagged one.
                Found::InVpc | Found::ByTag => {
                    subject.whole_region && (kind.found == Found::InVpc || kind.role == Role::Attachable)
                }
                Found::Under(_) => false,
            };
            if is_listed || subject.also_lists.contains(&kind) {
                self.add(Read::All(kind), Purpose::Search);
            }
            if kind.is_record() && depth == Depth::Quick {
                self.add(Read::Likely(kind), Purpose::Search);
            }
        }
        for (id, kind) in &inventory.findings.indexed {
            self.add_by_id(kind, id, Purpose::Search);
        }
    }

    /// What the user gave by id, and what earlier scans have shown.
    fn remembered(&mut self, target: &Target, memory: &Memory) {
        // A child is found again through its parent.
        let sought = memory.sought.iter().filter(|(_, kind)| !matches!(kind.found, Found::Under(_) | Found::Searched));
        for (id, kind) in target.reach.given.iter().map(|(kind, id)| (id, kind)).chain(sought) {
            self.add_by_id(kind, id, Purpose::Search);
            self.inventory.find(id).into_iter().for_each(|at| self.add_fresh_tags(at));
        }
        // Where EKS is left out, a control plane still shows in its network interfaces.
        if target.scope().is_by_name() && self.inventory.kinds_playing(Role::ControlPlane).any(|it| target.skips(it)) {
            let interfaces = self.inventory.kinds_playing(Role::Interface);
            interfaces.for_each(|kind| self.add(Read::ControlPlaneInterfaces(kind), Purpose::Search));
        }
        memory.vpcs.iter().flatten().for_each(|vpc| self.add_contents(vpc, Purpose::Search));
        if target.scope().is_by_name() && !self.subject.whole_region && memory.longer_names.is_none() {
            self.add(Read::Lookalikes, Purpose::Report);
        }
    }

    /// Reads what surrounds the claimed resources: their VPCs, what they use, and the owners of whatever holds them.
    fn around(&mut self, case: Case, claims: &Claims) {
        let inventory = self.inventory;
        // The resources of another cluster of the same name are followed too, to learn what belongs with them.
        let named = case.target.names().iter().flat_map(|name| inventory.mentioning(name)).copied();
        let claimed: BTreeSet<Idx> = claims.all().chain(named).collect();
        claimed.iter().for_each(|&at| self.add_unread_tags_around(at));
        let vpcs =
            claimed.iter().filter_map(|&at| inventory.vpc_of(at)).chain(claims.vpcs().iter().map(String::as_str));
        vpcs.collect::<BTreeSet<_>>().into_iter().for_each(|vpc| self.add_contents(vpc, Purpose::Search));
        for link in claimed.iter().flat_map(|&at| &inventory[at].links) {
            let is_listed_anyway = link.kind.is_slow_to_find() && !link.inbound;
            if (link.relation.meaning().keeps_b || link.relation == Relation::MadeBy) && !is_listed_anyway {
                self.add_other_end(link);
            }
        }
        // A borrowed resource loses the cluster's tag, unless a cluster of the same name elsewhere borrows it too.
        for at in claims.borrowed() {
            self.add_fresh_tags(at);
            let names = case.target.names().iter().filter(|_| inventory[at].kind.global);
            names.for_each(|name| self.add(Read::Namesakes(name.clone()), Purpose::Guard));
        }
        let holders = claims.ours().flat_map(|at| inventory.related_to(at)).map(|(_, holder)| holder);
        for holder in holders.collect::<BTreeSet<_>>() {
            for link in inventory[holder].links_out(Relation::DiesWith) {
                self.add_other_end(link);
                // Only its interface leads to a mount target, which `vpc` deletes with all else in the VPC.
                if case.target.scope() == Scope::Vpc && matches!(link.kind.found, Found::Under(_)) {
                    by_id(link).into_iter().for_each(|read| self.add(read, Purpose::Search));
                }
            }
        }
    }

    /// Reads the related resources, and what they contain.
    fn related(&mut self, case: Case, claims: &Claims, signs: &Signs) {
        let (inventory, mut reads) = (self.inventory, Vec::new());
        let all = signs.all();
        all.iter().for_each(|&at| self.add_unread_tags_around(at));
        let vpcs = all.iter().filter(|&&at| inventory[at].kind.role == Role::Vpc).map(|&at| &inventory[at].id);
        let mut users: BTreeSet<Idx> = claims.ours().chain(signs.connected.keys().copied()).collect();
        for vpc in vpcs {
            self.add_contents(vpc, Purpose::Report);
            users.extend(inventory.in_vpc(vpc).iter().filter(|&&at| inventory[at].kind.role == Role::Network));
        }
        let used = users.iter().flat_map(|&at| inventory[at].links_out(signs::is_dependency));
        let members = all.iter().flat_map(|&at| inventory[at].links_in(Relation::MemberOf));
        reads.extend(used.chain(members).filter(|link| inventory.resolve(link).is_empty()).filter_map(by_id));
        let remembered = case.memory.related.iter().map(|(id, (kind, _))| (id, kind));
        let remembered = remembered.filter(|(_, kind)| kind.found != Found::Searched);
        reads.extend(remembered.chain(&inventory.findings.lookalikes).map(|(id, kind)| Read::ById(kind, id.clone())));
        for resource in all.iter().map(|&at| &inventory[at]) {
            let around = [(Role::Vpc, resource.vpc.as_deref()), (Role::Stack, resource.tag(marks::STACK))];
            for (role, id) in around.into_iter().filter_map(|(role, id)| Some((role, id?))) {
                reads.extend(inventory.kinds_playing(role).map(|kind| Read::ById(kind, id.to_owned())));
            }
        }
        reads.retain(|read| match read {
            Read::ById(kind, id) => {
                let is_in_ec2 = matches!(kind.found, Found::ByTag | Found::InVpc);
                inventory.find(id).is_none() && (is_in_ec2 || self.subject.lists(kind))
            }
            _ => true,
        });
        reads.extend(details_of_related(case, claims, signs));
        reads.into_iter().for_each(|read| self.add(read, Purpose::Report));
    }
}

/// A stack's members, a role's policies, what a launch template names, and who else has the cluster's name.
fn details_of_related(case: Case, claims: &Claims, signs: &Signs) -> Vec<Read> {
    let (inventory, mut reads) = (case.inventory, Vec::new());
    let stacks = signs.named.iter().filter(|&(&at, _)| inventory[at].kind.role == Role::Stack);
    // A tag such as `Environment=dev` may be on every stack of the account, so those stacks are not opened.
    let stacks = stacks.filter(|(_, naming)| naming.is_deliberate()).map(|(&at, _)| at);
    for at in signs.connected.keys().copied().chain(stacks).chain(claims.ours()) {
        let (kind, id) = (inventory[at].kind, &inventory[at].id);
        if inventory.abilities(kind).inspects && (kind.global || kind.role == Role::Stack) {
            reads.push(Read::Details(kind, id.clone()));
        }
        if inventory.abilities(kind).reads_links && kind.found == Found::ByTag {
            reads.push(Read::Links(kind, id.clone()));
        }
    }
    reads
}
