//! Makes a round's reads in as few calls as possible, and adds the answers to the findings.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::rc::Rc;

use tokio::time::Instant;

use super::{Discovery, Subject};
use crate::engine::cloud::{Listing, OtherRegions, Query, Tagged};
use crate::model::failure::Result;
use crate::model::inventory::{Findings, Inventory, Namesake};
use crate::model::kind::{Found, Kind};
use crate::model::marks;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::related::has_whole_words;
use crate::model::resource::{Link, Resource, Tags};
use crate::rules::related::signs;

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
}

/// Leaves out each read that a wider list, due now or under way, will answer.
pub fn batches(due: BTreeMap<Read, Purpose>, under_way: &BTreeSet<Read>) -> Vec<Batch> {
    let by_vpc: BTreeSet<_> = due.keys().filter(|read| matches!(read, Read::InVpc(..))).map(Read::kind).collect();
    let mut batches: Vec<Batch> = Vec::new();
    for (read, &purpose) in &due {
        let all = read.listed_kind().map(Read::All).filter(|all| all != read && !matches!(read, Read::Likely(_)));
        let is_covered = all.is_some_and(|all| due.contains_key(&all) || under_way.contains(&all))
            || (matches!(read, Read::ById(..)) && by_vpc.contains(&read.kind()));
        if is_covered || under_way.contains(read) {
            continue;
        }
        // Each parent's children are asked for apart, because one of them may be closed to us.
        let is_joinable = matches!(read, Read::ById(..) | Read::InVpc(..) | Read::RulesNaming(..) | Read::Namesakes(_));
        let is_like =
            |batch: &Batch| discriminant(&batch.first) == discriminant(read) && batch.first.kind() == read.kind();
        match batches.last_mut().filter(|batch| is_joinable && is_like(batch)) {
            Some(batch) => batch.reads.extend([(read.clone(), purpose)]),
            None => batches.push(Batch { first: read.clone(), reads: [(read.clone(), purpose)].into() }),
        }
    }
    batches
}

impl Batch {
    fn ids(&self) -> Vec<String> {
        self.reads.keys().filter_map(Read::id).map(str::to_owned).collect()
    }

    /// The resource that the batch asks about, if it asks about one that the scan has already found.
    pub fn resource(&self, inventory: &Inventory) -> Option<Rc<Resource>> {
        Some(inventory[inventory.find(self.first.id()?)?].clone())
    }
}

impl Discovery {
    pub(super) async fn read(&self, batch: Batch, of: Option<Rc<Resource>>, began: Instant) -> (Batch, Result<Answer>) {
        let (cloud, search, ids) = (&*self.cloud, self.subject.search(), batch.ids());
        let list = async |kind, query| self.list(kind, &query, began).await.map(Answer::List);
        let answer = match (&batch.first, of) {
            (Read::TagIndex, _) => cloud.tagged(&search).await.map(Answer::Index),
            (Read::KeepIndex, _) => cloud.kept().await.map(Answer::Kept),
            (Read::Lookalikes, _) => cloud.lookalikes(&Vec::from_iter(search.clusters)).await.map(Answer::Lookalikes),
            (Read::All(kind) | Read::Users(kind), _) => list(kind, Query::All(search)).await,
            (Read::Likely(kind), _) => list(kind, Query::Likely(search)).await,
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
            (Read::Namesakes(_), _) => cloud.namesakes(&ids, &self.other_regions()).await.map(Answer::Namesakes),
            (Read::UsersElsewhere, _) => {
                cloud.users_elsewhere(&self.other_regions()).await.map(|users| Answer::List(users.into()))
            }
        };
        (batch, answer)
    }

    fn other_regions(&self) -> OtherRegions {
        self.subject.targets.first().map(OtherRegions::of).unwrap_or_default()
    }

    async fn list(&self, kind: &'static Kind, query: &Query, scan_began: Instant) -> Result<Listing> {
        let cloud = &*self.cloud;
        let listing = match query {
            Query::All(_) if kind.global => self.cache.global_list(cloud, kind, query, scan_began).await?,
            _ => cloud.list(kind, query).await?,
        };
        self.cache.add_tags(cloud, kind, listing, &self.subject).await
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
                let for_clusters = index.into_iter().filter(|tag| tag.value == marks::WHOLE_CLUSTER);
                findings.kept = for_clusters
                    .filter_map(|tag| Some((kind_of(findings, &tag.id)?, tag.id)))
                    .map(|(kind, id)| (id, kind))
                    .collect();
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
            Answer::List(listing) => {
                if matches!(first, Read::All(kind) if kind.is_record()) {
                    // Records are linked to those of other zones, so those that were read first are out of date.
                    findings.resources.retain(|_, resource| !resource.kind.is_record());
                }
                for (read, known) in listing.reads {
                    let purpose = if matches!(read, Read::All(_)) { purpose } else { Purpose::Guard };
                    findings.reads.record(read, known, purpose);
                }
                findings.tags_unread.extend(listing.tags_unread);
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
    let names = Vec::from_iter(subject.search().clusters);
    let clusters: Vec<String> =
        index.iter().filter_map(|tag| Some(marks::from_tag(&tag.key, &tag.value)?.cluster)).collect();
    findings.longer_names = signs::longer_names(&names, &clusters);
    for tag in index {
        let holds_names = ["Name", marks::CAPABILITY].contains(&tag.key.as_str());
        let fits = |name: &String| tag.value == *name || (holds_names && has_whole_words(&tag.value, name));
        if names.iter().any(fits) && !findings.longer_names.iter().any(fits) {
            findings.lookalikes.extend(kind_of(findings, &tag.id).map(|kind| (tag.id.clone(), kind)));
        }
    }
}
