//! Puts one scan's questions to the cloud, and gathers the answers.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::future::{join, join_all};
use tokio::time::Instant;

use super::{Asked, Depth, Discovery, Scan};
use crate::engine::cloud::{Elsewhere, Query, Tagged};
use crate::model::failure::{Failure, Result};
use crate::model::inventory::{Findings, Gap, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::resource::{Hidden, Link, Resource, Tags};
use crate::rules::laws::unknown;

pub enum Question {
    List(&'static Kind, Query),
    /// A list that is read only to find strangers who use what is ours.
    Users(&'static Kind, Query),
    /// One that is read only to find what is related.
    Related(&'static Kind, Query),
    Lookalikes(Vec<String>),
    Inspect(Rc<Resource>),
    Links(Rc<Resource>),
    /// Which of this kind use it, without a call for each of them.
    UsersOf(&'static Kind, Rc<Resource>),
    Tags(Rc<Resource>),
    Elsewhere(BTreeSet<String>),
}

enum Answer {
    Lookalikes(Vec<Tagged>),
    Resources(Vec<Resource>),
    Links(Vec<Link>),
    /// None: it is gone.
    Tags(Option<Tags>),
    Elsewhere(Elsewhere),
}

/// One scan, while it is being made.
pub struct Scanning<'a> {
    pub discovery: &'a Discovery,
    pub kinds: Vec<&'static Kind>,
    pub memory: &'a Memory,
    pub started: Instant,
    pub depth: Depth,
    pub findings: Findings,
    pub asked: Asked,
    /// Ids known to matter -> their kind.
    pub wanted: BTreeMap<String, &'static Kind>,
    /// What the index shows with a keep tag, known by that tag alone.
    pub kept: Vec<Resource>,
}

impl Scanning<'_> {
    pub fn is_new(&mut self, kind: &Kind, sort: &'static str, subject: &str) -> bool {
        !self.has_listed_all(kind) && self.asked.insert((kind.name, sort, subject.to_owned()))
    }

    fn has_listed_all(&self, kind: &Kind) -> bool {
        self.asked.contains(&(kind.name, "all", String::new()))
    }

    pub fn kind_of(&self, id: &str) -> Option<&'static Kind> {
        let arn_type =
            id.split(':').nth(2).zip(id.split([':', '/']).nth(5)).map(|(service, sort)| format!("{service}:{sort}"));
        self.kinds.iter().copied().find(|kind| kind.has_id(id) || arn_type.as_deref() == Some(kind.arn_type))
    }

    pub fn unfiltered_lists(&mut self) -> Vec<Question> {
        let discovery = self.discovery;
        let mut questions = Vec::new();
        for kind in self.kinds.clone() {
            let is_named = kind.is_found_by_name && !discovery.whole_region;
            let due = kind.found == Found::Listed || is_named || (kind.is_slow_to_find() && self.depth == Depth::Full);
            if due && discovery.wants(kind) && self.is_new(kind, "marked", "") {
                let in_haste = self.depth == Depth::Quick && discovery.cloud.abilities(kind).lists_likely;
                questions.push(Question::List(
                    kind,
                    if in_haste { Query::Likely } else { Query::Marked }(discovery.search()),
                ));
            }
        }
        questions.extend(self.search_for_lookalikes());
        questions
    }

    /// A control plane that cannot be read still shows, in the interfaces that are named after it.
    pub fn traces_of_control_planes(&mut self) -> Option<Question> {
        let search = self.discovery.search();
        let is_unread = self.findings.gaps.values().any(|(kind, _)| kind.role == Role::ControlPlane);
        let interfaces = self.kinds.iter().copied().find(|kind| kind.role == Role::Interface)?;
        (is_unread && !search.clusters.is_empty() && self.is_new(interfaces, "named", ""))
            .then_some(Question::List(interfaces, Query::Marked(search)))
    }

    pub async fn follow_ec2(&mut self) {
        let discovery = self.discovery;
        if discovery.whole_region {
            let mut kinds = self.kinds.clone();
            kinds.retain(|kind| {
                matches!(kind.found, Found::ByTag | Found::InVpc) && (discovery.wants(kind) || kind.is_guard())
            });
            // The rare kinds are listed only if the index shows a tagged one.
            kinds.retain(|kind| kind.found == Found::InVpc || kind.role == Role::Supply);
            self.asked.extend(kinds.iter().map(|kind| (kind.name, "all", String::new())));
            let lists = kinds.into_iter().map(|kind| Question::List(kind, Query::All)).collect();
            self.ask(lists).await;
        }
        for target in &discovery.targets {
            self.wanted.extend(target.reach.given.iter().map(|(kind, id)| (id.clone(), *kind)));
        }
        let can_be_asked = |(_, kind): &(String, &Kind)| {
            !matches!(kind.found, Found::Under(_) | Found::Searched)
                && (self.depth == Depth::Full || !kind.is_slow_to_find())
        };
        let sought: Vec<_> = self.memory.sought.clone().into_iter().filter(can_be_asked).collect();
        self.wanted.extend(sought);
        let search = discovery.search();
        if discovery.whole_region || !search.clusters.is_empty() {
            // Where the VPCs are known already, their contents need not wait for the index.
            let early = self.contents_of(self.memory.vpcs.iter().flatten().cloned().collect());
            match join(discovery.cloud.tagged(&search), self.ask(early)).await.0 {
                Ok(index) => {
                    for tagged in index {
                        let Some(kind) = self.kind_of(&tagged.id) else { continue };
                        let is_mark = marks::from_tag(&tagged.key, &tagged.value).is_some()
                            || (kind.role == Role::Vpc && tagged.key == "Name")
                            || (kind.role == Role::Interface && tagged.key == marks::CILIUM)
                            || search.tags.get(&tagged.key) == Some(&tagged.value);
                        if tagged.key == marks::KEEP {
                            let tags = [(tagged.key, tagged.value)].into();
                            self.kept.push(Resource { tags, ..Resource::new(kind, &tagged.id) });
                        } else if is_mark && (kind.is_guard() || !discovery.skipped.contains(kind.name)) {
                            self.wanted.insert(tagged.id, kind);
                        }
                    }
                }
                Err(failure) => self.record_failure(
                    self.kinds.iter().copied().filter(|kind| kind.role == Role::Vpc).collect(),
                    &failure,
                ),
            }
        }
        // Only as far as the VPCs' contents: what those lead to shares its calls' wait with the details.
        loop {
            let questions = self.next_questions(&Inventory::new(self.findings.clone()), false);
            let is_last =
                questions.is_empty() || questions.iter().any(|it| matches!(it, Question::List(_, Query::InVpcs(_))));
            self.ask(questions).await;
            if is_last {
                break;
            }
        }
    }

    pub fn absorb(&mut self, other: Scanning) {
        self.findings.resources.extend(other.findings.resources);

        self.findings.gaps.extend(other.findings.gaps.into_iter().filter(|(_, (_, gap))| !matches!(gap, Gap::Skipped)));
        self.findings.unseen_related.extend(other.findings.unseen_related);
        (self.findings.lookalikes, self.findings.longer_names) =
            (other.findings.lookalikes, other.findings.longer_names);
        self.asked.extend(other.asked);
    }

    /// Asks until nothing found leads to anything more.
    pub async fn finish(mut self) -> Scan {
        loop {
            // A keep tag holds even where its resource's list has failed.
            for stub in self.kept.iter().filter(|stub| self.findings.gaps.contains_key(stub.kind.name)) {
                self.findings.resources.entry(stub.id.clone()).or_insert_with(|| Rc::new(stub.clone()));
            }
            self.findings.slow_reads = self.discovery.cache.failed_bulk_reads();
            let inventory = Inventory::new(self.findings.clone());
            let questions = self.next_questions(&inventory, true);
            if questions.is_empty() {
                return Scan { started: self.started, inventory: Rc::new(inventory), asked: self.asked };
            }
            self.ask(questions).await;
        }
    }

    pub async fn ask(&mut self, questions: Vec<Question>) {
        let mut answers: Vec<_> =
            questions.iter().zip(join_all(questions.iter().map(|question| self.answer(question))).await).collect();
        // Links and tags are added to a record, which an inspection replaces.
        answers.sort_by_key(|(question, _)| {
            matches!(question, Question::Links(_) | Question::UsersOf(..) | Question::Tags(_))
        });
        for (question, answer) in answers {
            match (question, answer) {
                (Question::Inspect(resource), Err(failure)) => {
                    self.amend(resource, |it| (it.unread, it.hidden) = (Some(failure), Hidden::Details))
                }
                (Question::Links(resource), Err(failure)) => self.amend(resource, |it| it.unlinked = Some(failure)),
                (Question::UsersOf(kind, _), Err(failure)) => {
                    self.discovery.cache.note_failed_search_for_users(kind, failure)
                }
                (Question::Links(resource) | Question::UsersOf(_, resource), Ok(Answer::Links(links))) => {
                    self.amend(resource, |it| it.links.extend(links))
                }
                (Question::Tags(resource), Err(failure)) => self.amend(resource, |it| it.unread = Some(failure)),
                (Question::Tags(resource), Ok(Answer::Tags(Some(tags)))) => self.amend(resource, |it| it.tags = tags),
                (Question::Tags(resource), Ok(Answer::Tags(None))) => {
                    drop(self.findings.resources.remove(&resource.id))
                }
                (Question::List(kind, _), Err(failure)) => self.record_failure(vec![kind], &failure),
                (Question::Users(kind, _), Err(failure)) => {
                    drop(self.findings.unseen_users.insert(kind.name, (kind, failure)))
                }
                (Question::Related(..) | Question::Lookalikes(_), Err(failure)) => {
                    self.findings.unseen_related.push(failure)
                }
                (Question::Lookalikes(names), Ok(Answer::Lookalikes(found))) => self.note_lookalikes(names, found),
                (_, Ok(Answer::Resources(found))) => {
                    if let Question::Inspect(resource) = question {
                        self.findings.resources.remove(&resource.id);
                    }
                    for resource in found {
                        if resource.facts.is_the_rest {
                            self.findings.gaps.insert(resource.kind.name, (resource.kind, Gap::Pending));
                            continue;
                        }
                        // An earlier record may have been inspected since.
                        self.findings.resources.entry(resource.id.clone()).or_insert_with(|| Rc::new(resource));
                    }
                }
                (_, Ok(Answer::Elsewhere(elsewhere))) => {
                    (self.findings.elsewhere, self.findings.unread_regions) = (elsewhere.found, elsewhere.unread)
                }
                (_, Ok(Answer::Links(_) | Answer::Tags(_) | Answer::Lookalikes(_)))
                | (Question::Elsewhere(_), Err(_)) => {}
            }
        }
    }

    fn amend(&mut self, resource: &Resource, change: impl FnOnce(&mut Resource)) {
        if let Some(record) = self.findings.resources.get_mut(&resource.id) {
            change(Rc::make_mut(record));
        }
    }

    async fn answer(&self, question: &Question) -> Result<Answer> {
        let Discovery { cloud, targets, .. } = self.discovery;
        Ok(match question {
            Question::List(kind, query) | Question::Users(kind, query) | Question::Related(kind, query) => {
                Answer::Resources(self.list(kind, query).await?)
            }
            Question::Lookalikes(names) => Answer::Lookalikes(cloud.lookalikes(names).await?),
            Question::Inspect(resource) => Answer::Resources(cloud.inspect(resource).await?),
            Question::Links(resource) => Answer::Links(cloud.read_links(resource).await?),
            Question::UsersOf(kind, used) => Answer::Links(cloud.find_users(kind, used).await?),
            Question::Tags(resource) => Answer::Tags(cloud.read_tags(resource).await?),
            Question::Elsewhere(clusters) => {
                let excluded = targets.first().map(|target| target.excluded_regions.clone()).unwrap_or_default();
                Answer::Elsewhere(cloud.elsewhere(clusters, &excluded).await)
            }
        })
    }

    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Vec<Resource>> {
        let Discovery { cloud, cache, targets, .. } = self.discovery;
        let mut listed = match query {
            Query::Marked(_) if kind.global => cache.global_list(&**cloud, kind, query, self.started).await?,
            _ => cloud.list(kind, query).await?,
        };
        let count = listed.len();
        if kind.found == Found::OneByOne {
            listed = cache.fill(&**cloud, kind, listed, targets, self.memory).await?;
        }
        let unread: Vec<String> = listed.iter().filter(|it| it.unread.is_some()).map(|it| it.id.clone()).collect();
        if unread.is_empty() {
            return Ok(listed);
        }
        // The search leaves out IAM, and Route 53 in most regions.
        if !kind.global
            && let Ok(searched) = cloud.search_tags(&unread).await
        {
            unknown::fill_from_search(&mut listed, searched);
        }
        let names: Vec<String> = targets.iter().flat_map(|target| target.names()).cloned().collect();
        let failure =
            unknown::failure_of_kind(&listed, count - listed.len(), &names).filter(|_| kind.role != Role::ControlPlane);
        failure.map_or(Ok(listed), Err)
    }

    /// A kind that was left out is read only where that helps the guards, so its failure is no error.
    fn record_failure(&mut self, kinds: Vec<&'static Kind>, failure: &Failure) {
        for kind in kinds {
            if !matches!(self.findings.gaps.get(kind.name), Some((_, Gap::Skipped))) {
                self.findings.gaps.insert(kind.name, (kind, Gap::Failed(failure.clone())));
            } else {
                self.findings.unseen_users.insert(kind.name, (kind, failure.clone()));
            }
        }
    }
}
