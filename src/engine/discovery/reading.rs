//! Makes a scan's reads in as few calls as possible, and adds the answers to the findings.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::rc::Rc;

use futures::future::join_all;
use tokio::time::Instant;

use super::{Discovery, Subject};
use crate::engine::cloud::{Listing, OtherRegions, Query, Tagged};
use crate::model::failure::{Class, Result};
use crate::model::inventory::{Findings, Inventory, Namesake};
use crate::model::kind::{Found, Kind};
use crate::model::marks;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::related::has_whole_words;
use crate::model::resource::{Link, Resource, Tags};
use crate::rules::signs;

/// Reads that one request answers. They differ only in their ids.
pub struct Batch {
    first: Read,
    pub reads: BTreeMap<Read, Purpose>,
}

pub enum Answer {
    Index(Vec<Tagged>),
    Kept(Vec<Tagged>),
    Lookalikes(Vec<Tagged>),
    List(Listing),
    /// The resource with its details, then its holders. Empty if it is gone.
    Details(Vec<Resource>),
    /// None if it is gone.
    Tags(Option<Tags>),
    Links(Vec<Link>),
    Namesakes(Vec<Namesake>),
    /// By id.
    PrivateZones(Vec<String>),
}

/// Reads in different lanes do not wait for each other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    /// A list that may take many calls in a row.
    Long(Read),
    /// A service's other reads go a round at a time, so that each round can ask for many ids at once.
    Service(&'static str),
}

impl Lane {
    fn of(read: &Read) -> Self {
        match read {
            Read::All(kind) if matches!(kind.found, Found::InVpc | Found::ByTag) => Self::Service(kind.service),
            Read::All(_) | Read::Users(_) | Read::Lookalikes | Read::Namesakes(_) | Read::UsersElsewhere => {
                Self::Long(read.clone())
            }
            _ => Self::Service(read.kind().map_or("ec2", |kind| kind.service)),
        }
    }
}

/// The next round of each lane that is free.
pub fn rounds(due: BTreeMap<Read, Purpose>, under_way: &BTreeSet<Read>) -> impl Iterator<Item = Vec<Batch>> + use<> {
    let busy: BTreeSet<Lane> = under_way.iter().map(Lane::of).collect();
    let mut rounds: BTreeMap<Lane, Vec<Batch>> = BTreeMap::new();
    for batch in batches(due, under_way) {
        rounds.entry(Lane::of(&batch.first)).or_default().push(batch);
    }
    rounds.retain(|lane, _| !busy.contains(lane));
    rounds.into_values()
}

/// Leaves out each read that a wider list, due now or under way, may answer.
fn batches(due: BTreeMap<Read, Purpose>, under_way: &BTreeSet<Read>) -> Vec<Batch> {
    let by_vpc: BTreeSet<_> = due.keys().filter(|read| matches!(read, Read::InVpc(..))).map(Read::kind).collect();
    let mut batches: Vec<Batch> = Vec::new();
    for (read, &purpose) in &due {
        let all = read.listed_kind().map(Read::All).filter(|all| all != read);
        let is_covered = all.is_some_and(|all| due.contains_key(&all) || under_way.contains(&all))
            || (matches!(read, Read::ById(..)) && by_vpc.contains(&read.kind()));
        if is_covered || under_way.contains(read) {
            continue;
        }
        match batches.last_mut() {
            Some(batch) if batch.takes(read) => batch.reads.extend([(read.clone(), purpose)]),
            _ => batches.push(Batch::of(read.clone(), purpose)),
        }
    }
    batches
}

impl Batch {
    fn of(read: Read, purpose: Purpose) -> Self {
        Self { first: read.clone(), reads: [(read, purpose)].into() }
    }

    fn takes(&self, read: &Read) -> bool {
        let is_joinable = read.listed_kind().is_some() || matches!(read, Read::Namesakes(_));
        is_joinable && discriminant(&self.first) == discriminant(read) && self.first.kind() == read.kind()
    }

    fn ids(&self) -> Vec<String> {
        self.reads.keys().filter_map(Read::id).map(str::to_owned).collect()
    }

    /// The resource that the batch asks about, if it asks about one that the scan has already found.
    pub fn resource(&self, inventory: &Inventory) -> Option<Rc<Resource>> {
        Some(inventory[inventory.find(self.first.id()?)?].clone())
    }
}

impl Discovery {
    /// `of` is the batch's resource, and `began` is when the scan did.
    pub(super) async fn read(
        &self,
        batch: Batch,
        of: Option<Rc<Resource>>,
        began: Instant,
    ) -> Vec<(Batch, Result<Answer>)> {
        let answer = self.answer(&batch, of, began).await;
        let has_failed = answer.as_ref().is_err_and(|failure| failure.class != Class::Credentials);
        // The list of DNS records is always whole, and deals with a closed zone itself.
        let can_be_split = matches!(batch.first, Read::Children(kind, _) if !kind.is_record()) && batch.reads.len() > 1;
        if !(has_failed && can_be_split) {
            return vec![(batch, answer)];
        }
        // One parent that is closed to us must not hide the children of the others.
        join_all(batch.reads.into_iter().map(async |(read, purpose)| {
            let single = Batch::of(read, purpose);
            let answer = self.answer(&single, None, began).await;
            (single, answer)
        }))
        .await
    }

    async fn answer(&self, batch: &Batch, of: Option<Rc<Resource>>, began: Instant) -> Result<Answer> {
        let (cloud, search, ids) = (&*self.cloud, self.subject.search(), batch.ids());
        let regions = &self.subject.other_regions(began);
        let list = async |kind, query| self.list(kind, &query, regions).await.map(Answer::List);
        match (&batch.first, of) {
            (Read::TagIndex, _) => cloud.tagged(&search).await.map(Answer::Index),
            (Read::KeepIndex, _) => cloud.with_keys(&[marks::KEEP.to_owned()]).await.map(Answer::Kept),
            (Read::KeepSearch(kind, _), _) => list(kind, Query::Kept(ids)).await,
            (Read::Lookalikes, _) => cloud.lookalikes(&self.subject.names()).await.map(Answer::Lookalikes),
            (Read::All(kind), _) => list(kind, Query::All(search)).await,
            (Read::Users(kind), _) => list(kind, Query::Users).await,
            (Read::PrivateZones(kind, _), _) => {
                let zones = cloud.list(kind, &Query::InVpcs(ids)).await?.resources;
                Ok(Answer::PrivateZones(zones.into_iter().map(|zone| zone.id).collect()))
            }
            (Read::ById(kind, _), _) => list(kind, Query::Ids(ids)).await,
            (Read::InVpc(kind, _), _) => list(kind, Query::InVpcs(ids)).await,
            (Read::Children(kind, _), _) => list(kind, Query::Under(ids)).await,
            (Read::RulesNaming(kind, _), _) => list(kind, Query::Naming(ids)).await,
            (Read::ControlPlaneInterfaces(kind), _) => {
                list(kind, Query::OfControlPlanes(Vec::from_iter(search.clusters))).await
            }
            (Read::Tags(..), Some(resource)) => self.cache.read_afresh(cloud, &resource).await.map(Answer::Tags),
            (Read::Details(..), Some(resource)) => cloud.inspect(&resource).await.map(Answer::Details),
            (Read::Links(..), Some(resource)) => cloud.read_links(&resource).await.map(Answer::Links),
            (Read::Tags(..) | Read::Details(..) | Read::Links(..), None) => Ok(Answer::Tags(None)),
            (Read::Namesakes(_), _) => cloud.namesakes(&ids, regions).await.map(Answer::Namesakes),
            (Read::UsersElsewhere, _) => cloud.users_elsewhere(regions).await.map(|users| Answer::List(users.into())),
        }
    }

    async fn list(&self, kind: &'static Kind, query: &Query, regions: &OtherRegions) -> Result<Listing> {
        let cloud = &*self.cloud;
        let listing = match query {
            Query::All(_) if kind.global => self.cache.global_list(cloud, kind, query, regions.since).await?,
            _ => cloud.list(kind, query).await?,
        };
        self.cache.add_tags(cloud, kind, listing, &self.subject.targets, regions).await
    }
}

pub fn absorb(subject: &Subject, findings: &mut Findings, mut answers: Vec<(Batch, Result<Answer>)>) {
    // Tags and links amend a resource, so they come after the details, which replace it.
    answers.sort_by_key(|(_, answer)| matches!(answer, Ok(Answer::Tags(_) | Answer::Links(_))));
    for (Batch { first, reads }, answer) in answers {
        let purpose = reads.values().copied().max().unwrap_or(Purpose::Report);
        let known = Known::from(answer.as_ref().map(drop).map_err(Clone::clone));
        reads.into_iter().for_each(|(read, purpose)| findings.reads.record(read, known.clone(), purpose));
        let (Ok(answer), id) = (answer, first.id().unwrap_or_default()) else { continue };
        let found = findings.resources.get_mut(id);
        match answer {
            Answer::Index(index) => note_index(subject, findings, index),
            Answer::Kept(index) => {
                let for_clusters = index.into_iter().filter(|tag| marks::is_keep_of_a_cluster(&tag.key, &tag.value));
                for tag in for_clusters {
                    findings.kept.extend(kind_of(findings, &tag.id).map(|kind| (tag.id, kind)));
                }
            }
            Answer::Lookalikes(index) => note_lookalikes(subject, findings, &index),
            Answer::Namesakes(namesakes) => findings.namesakes.extend(namesakes),
            Answer::Links(links) => found.into_iter().for_each(|it| Rc::make_mut(it).links.extend(links.clone())),
            Answer::Tags(Some(tags)) => found.into_iter().for_each(|it| Rc::make_mut(it).tags.clone_from(&tags)),
            Answer::Tags(None) => findings.resources.retain(|other, _| other != id),
            Answer::Details(resources) => {
                findings.resources.remove(id);
                add_new(findings, resources);
            }
            Answer::PrivateZones(zones) => findings.private_zones.extend([(id.to_owned(), zones)]),
            Answer::List(mut listing) => {
                match first.kind() {
                    // Records are linked to those of other zones, so every list of them is whole.
                    Some(kind) if kind.is_record() => findings.resources.retain(|_, it| it.kind != kind),
                    // The tag search was made only for the other kinds that it finds.
                    Some(kind) if kind.found == Found::Searched && subject.skips(kind) => listing.resources.clear(),
                    _ => {}
                }
                let failed = findings.reads.failures().filter(|(read, ..)| matches!(read, Read::Tags(..)));
                let unread: BTreeSet<String> = failed.filter_map(|(read, ..)| Some(read.id()?.to_owned())).collect();
                for (read, known) in listing.reads {
                    let purpose = if matches!(read, Read::All(_)) { purpose } else { Purpose::Guard };
                    findings.reads.record(read, known, purpose);
                }
                findings.indexed.extend(listing.indexed);
                findings.kept.extend(listing.kept);
                // This list may have read the tags that an earlier one could not.
                for listed in listing.resources.iter().filter(|it| unread.contains(&it.id)) {
                    findings
                        .resources
                        .entry(listed.id.clone())
                        .and_modify(|it| Rc::make_mut(it).tags.clone_from(&listed.tags));
                }
                add_new(findings, listing.resources);
            }
        }
    }
}

/// A resource that was found earlier stays as it is, since its details may have been read since.
fn add_new(findings: &mut Findings, resources: Vec<Resource>) {
    for resource in resources {
        findings.resources.entry(resource.id.clone()).or_insert_with(|| Rc::new(resource));
    }
}

fn kind_of(findings: &Findings, id: &str) -> Option<&'static Kind> {
    findings.kinds.keys().copied().find(|kind| kind.has_id(id) && kind.found != Found::Searched)
}

fn note_index(subject: &Subject, findings: &mut Findings, index: Vec<Tagged>) {
    let search = subject.search();
    for Tagged { id, key, value } in index {
        let Some(kind) = kind_of(findings, &id) else { continue };
        if marks::may_be_ownership(kind, &key, &value) || search.tags.get(&key) == Some(&value) {
            findings.indexed.insert(id, kind);
        }
    }
}

fn note_lookalikes(subject: &Subject, findings: &mut Findings, index: &[Tagged]) {
    let names = subject.names();
    let cluster_in = |tag: &Tagged| match marks::from_tag(&tag.key, &tag.value) {
        Some(mark) => Some(mark.cluster),
        None => (tag.key == marks::ROSA_HOSTED_NAME).then(|| tag.value.clone()),
    };
    let clusters: Vec<String> = index.iter().filter_map(cluster_in).collect();
    findings.longer_names = signs::longer_names(&names, &clusters);
    for tag in index {
        let holds_names = ["Name", marks::CAPABILITY].contains(&tag.key.as_str());
        let fits = |name: &String| tag.value == *name || (holds_names && has_whole_words(&tag.value, name));
        if names.iter().any(fits) && !findings.longer_names.iter().any(fits) {
            findings.lookalikes.extend(kind_of(findings, &tag.id).map(|kind| (tag.id.clone(), kind)));
        }
    }
}
