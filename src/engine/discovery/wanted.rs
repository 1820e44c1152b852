//! Which reads a scan wants, given what it has found so far. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use tokio::time::Instant;

use crate::engine::cloud::{OtherRegions, Search};
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::reads::{Purpose, Read, by_id};
use crate::model::regions::ExcludedRegions;
use crate::model::relation::Relation;
use crate::model::resource::Link;
use crate::model::target::{Scope, Target};
use crate::rules::laws::reads::private_zones_of;
use crate::rules::laws::required_reads::Requirements;
use crate::rules::ownership::{self, Claims, namesakes};
use crate::rules::signs::{self, Signs};
use crate::rules::{Case, related};

/// What a scan is for.
#[derive(Default)]
pub struct Subject {
    pub targets: Vec<Target>,
    pub skipped: BTreeSet<&'static str>,
    pub excluded_regions: ExcludedRegions,
    /// It looks for every cluster, as `list` and `sweep` do.
    pub whole_region: bool,
    /// It also lists the rarer EC2 kinds in which `orphans` looks.
    pub also_lists: Vec<&'static Kind>,
}

impl Subject {
    pub fn search(&self) -> Search {
        let mut search = Search::default();
        if self.whole_region {
            return search;
        }
        for target in &self.targets {
            search.clusters.extend(target.names().iter().cloned());
            search.tags.extend(target.reach.also_tagged.clone());
        }
        search
    }

    /// The names that related resources may have.
    pub fn names(&self) -> Vec<String> {
        self.targets.iter().flat_map(|it| it.names().iter().chain(&it.reach.also_named)).cloned().collect()
    }

    pub fn other_regions(&self, since: Instant) -> OtherRegions {
        OtherRegions { excluded: self.excluded_regions.clone(), skipped_kinds: self.skipped.clone(), since }
    }

    pub(super) fn skips(&self, kind: &Kind) -> bool {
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
    /// What deletes depend on. Each may stand for several reads, or be answered by a list already.
    required: BTreeMap<Read, Purpose>,
}

/// Each read that the scan wants and why, whether or not it has been made yet. There is a memory for each target.
pub fn wanted(subject: &Subject, inventory: &Inventory, memories: &[Rc<Memory>]) -> BTreeMap<Read, Purpose> {
    let mut wanted = Wanted { subject, inventory, reads: BTreeMap::new(), required: BTreeMap::new() };
    wanted.starting_points();
    for (target, memory) in subject.targets.iter().zip(memories) {
        wanted.remembered(target, memory);
        let case = Case { inventory, target, memory };
        let own = ownership::claim(case);
        wanted.before_deleting(case, &own, Purpose::Guard);
        let with_related = related::of_whole_cluster(case, &own, |whole, claims, signs| {
            wanted.related(whole, claims, &signs);
            related::claims_before_usage_check(case, claims, &signs)
        });
        match with_related.flatten() {
            Some(claims) if target.reach.with_related => wanted.before_deleting(case, &claims, Purpose::Guard),
            // The report plans a further run with `--with-related`, which would remember nothing of this one.
            Some(claims) => {
                wanted.before_deleting(Case { memory: &Memory::default(), ..case }, &claims, Purpose::Report)
            }
            None => {}
        }
    }
    if subject.targets.is_empty() {
        wanted.for_a_survey();
    }
    for (read, purpose) in wanted.required {
        inventory.missing(&read).into_iter().for_each(|(read, _)| raise(&mut wanted.reads, read, purpose));
    }
    wanted.reads
}

/// Wants the read whatever `--skip` says, for the gravest of the purposes that it has been wanted for.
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
        if resource.kind.is_listed_without_tags() {
            self.add(Read::Tags(resource.kind, resource.id.clone()), Purpose::Guard);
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

    /// The reads that every scan starts with, and a read by id for each resource that an index of tags has shown.
    fn starting_points(&mut self) {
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
                // These are read by id from the tag search, and listed only if that has failed.
                Found::BySearch => self.tag_search().is_some_and(|read| inventory.findings.reads.has_failed(&read)),
                Found::Under(_) => false,
            };
            if is_listed || subject.also_lists.contains(&kind) {
                self.add(Read::All(kind), Purpose::Search);
            }
            if kind.found == Found::BySearch {
                // Even if `--skip other` is given. Should it fail, all of the kind are listed instead.
                self.tag_search().into_iter().for_each(|read| raise(&mut self.reads, read, Purpose::Report));
            }
        }
        for (id, kind) in &inventory.findings.indexed {
            self.add_by_id(kind, id, Purpose::Search);
        }
    }

    fn tag_search(&self) -> Option<Read> {
        self.inventory.kinds().find(|kind| kind.found == Found::Searched).map(Read::All)
    }

    /// The details that tell which cluster a resource belongs to, or how old it is.
    fn for_a_survey(&mut self) {
        let inventory = self.inventory;
        let dated = inventory.kinds().filter(|kind| inventory.abilities(kind).is_dated_by_inspection);
        let is_of_a_cluster = |&at: &Idx| inventory[at].kubernetes_sign.is_some() || !inventory.marks(at).is_empty();
        let undated = dated.flat_map(|kind| inventory.of_kind(kind)).copied().filter(is_of_a_cluster);
        for at in inventory.private_zones().chain(undated) {
            self.add(Read::Details(inventory[at].kind, inventory[at].id.clone()), Purpose::Guard);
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

    fn before_deleting(&mut self, case: Case, claims: &Claims, purpose: Purpose) {
        let requirements = Requirements::new(case.with(claims));
        for read in claims.ours().flat_map(|at| requirements.of(at)) {
            raise(&mut self.required, read, purpose);
        }
        self.around(case, claims);
    }

    /// Reads what surrounds the claimed resources: their VPCs, what they use, and the owners of whatever holds them.
    fn around(&mut self, case: Case, claims: &Claims) {
        let inventory = self.inventory;
        // The resources of another cluster of the same name are followed too, to learn what belongs with them.
        let claimed: BTreeSet<Idx> = claims.all().chain(case.marked()).collect();
        let vpcs =
            claimed.iter().filter_map(|&at| inventory.vpc_of(at)).chain(claims.vpcs().iter().map(String::as_str));
        vpcs.collect::<BTreeSet<_>>().into_iter().for_each(|vpc| self.add_contents(vpc, Purpose::Search));
        // Only its details say which region a private zone belongs to.
        for zone in claimed.iter().map(|&at| &inventory[at]).filter(|it| it.is_private_zone()) {
            self.add(Read::Details(zone.kind, zone.id.clone()), Purpose::Report);
        }
        // A record that holds a private address is the cluster's only in a zone that the cluster's VPC resolves.
        for read in claims.vpcs().iter().flat_map(|vpc| private_zones_of(inventory, vpc)) {
            let purpose = if matches!(read, Read::PrivateZones(..)) { Purpose::Search } else { Purpose::Report };
            self.add(read, purpose);
        }
        for link in claimed.iter().flat_map(|&at| &inventory[at].links) {
            let is_listed_anyway = link.kind.is_slow_to_find() && !link.inbound;
            if (link.relation.meaning().keeps_b || link.relation == Relation::MadeBy) && !is_listed_anyway {
                self.add_other_end(link);
            }
        }
        // A borrowed resource loses the cluster's tag, unless a cluster of the same name elsewhere borrows it too.
        for at in claims.borrowed() {
            self.add_fresh_tags(at);
            if namesakes::may_serve_another_region(case, claims, at) {
                case.target.names().iter().for_each(|name| self.add(Read::Namesakes(name.clone()), Purpose::Guard));
            }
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
