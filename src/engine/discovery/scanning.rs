//! Puts one scan's questions to the cloud, and gathers the answers.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::future::{join, join_all};
use tokio::time::Instant;

use super::{Asked, Depth, Discovery, Scan};
use crate::engine::cloud::Query;
use crate::model::failure::{Failure, Result};
use crate::model::inventory::{Findings, Gap, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::resource::Resource;

pub enum Question {
    List(&'static Kind, Query),
    Inspect(Rc<Resource>),
    Elsewhere(BTreeSet<String>),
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

    fn kind_of(&self, id: &str) -> Option<&'static Kind> {
        self.kinds.iter().copied().find(|kind| kind.has_id(id))
    }

    pub fn unfiltered_lists(&mut self) -> Vec<Question> {
        let discovery = self.discovery;
        let mut questions = Vec::new();
        for kind in self.kinds.clone() {
            let due = kind.found == Found::Listed || (kind.is_slow_to_find() && self.depth == Depth::Full);
            if due && discovery.wants(kind) && self.is_new(kind, "marked", "") {
                questions.push(Question::List(kind, Query::Marked(discovery.search())));
            }
        }
        // A control plane that is not scanned still shows, in the interfaces that are named after it.
        let unscanned =
            self.kinds.iter().any(|kind| kind.role == Role::ControlPlane && discovery.skipped.contains(kind.name));
        let interfaces = self.kinds.iter().copied().find(|kind| kind.role == Role::Interface);
        if let Some(kind) = interfaces.filter(|_| unscanned && !discovery.search().clusters.is_empty())
            && self.is_new(kind, "named", "")
        {
            questions.push(Question::List(kind, Query::Marked(discovery.search())));
        }
        questions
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
        let remembered: Vec<_> =
            self.memory.parents.keys().filter_map(|id| Some((id.clone(), self.kind_of(id)?))).collect();
        self.wanted.extend(remembered);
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
        self.findings.warnings.extend(other.findings.warnings);
        self.findings
            .gaps
            .extend(other.findings.gaps.into_iter().filter(|(_, (_, gap))| matches!(gap, Gap::Failed(_))));
        self.asked.extend(other.asked);
    }

    /// Asks until nothing found leads to anything more.
    pub async fn finish(mut self) -> Scan {
        loop {
            // A keep tag holds even where its resource's list has failed.
            for stub in self.kept.iter().filter(|stub| self.findings.gaps.contains_key(stub.kind.name)) {
                self.findings.resources.entry(stub.id.clone()).or_insert_with(|| Rc::new(stub.clone()));
            }
            let inventory = Inventory::new(self.findings.clone());
            let questions = self.next_questions(&inventory, true);
            if questions.is_empty() {
                return Scan { started: self.started, inventory: Rc::new(inventory), asked: self.asked };
            }
            self.ask(questions).await;
        }
    }

    pub async fn ask(&mut self, questions: Vec<Question>) {
        let answers = join_all(questions.iter().map(|question| self.answer(question))).await;
        for (question, answer) in questions.into_iter().zip(answers) {
            match (question, answer) {
                (Question::Inspect(resource), Err(failure)) => {
                    let unread = Resource { unread: Some(failure), ..(*resource).clone() };
                    self.findings.resources.insert(unread.id.clone(), Rc::new(unread));
                }
                (Question::Inspect(resource), Ok(found)) => {
                    self.findings.resources.remove(&resource.id);
                    for (id, found) in found.resources {
                        self.findings.resources.entry(id).or_insert(found);
                    }
                }
                (Question::List(kind, _), Err(failure)) => self.record_failure(vec![kind], &failure),
                (_, Ok(found)) => {
                    for (id, resource) in found.resources {
                        // An earlier record may have been inspected since.
                        self.findings.resources.entry(id).or_insert(resource);
                    }
                    self.findings.elsewhere.extend(found.elsewhere);
                    self.findings.warnings.extend(found.warnings);
                }
                (Question::Elsewhere(_), Err(_)) => {}
            }
        }
    }

    async fn answer(&self, question: &Question) -> Result<Findings> {
        let Discovery { cloud, cache, targets, .. } = self.discovery;
        let (cloud, mut findings) = (&**cloud, Findings::default());
        let resources = match question {
            Question::List(kind, query) => {
                let listed = match query {
                    Query::Marked(_) if kind.global => cache.global_list(cloud, kind, query, self.started).await?,
                    _ => cloud.list(kind, query).await?,
                };
                if kind.found == Found::OneByOne { cache.fill(cloud, listed, targets).await? } else { listed }
            }
            Question::Inspect(resource) => cloud.inspect(resource).await?,
            Question::Elsewhere(clusters) => {
                let elsewhere = cloud.elsewhere(clusters).await;
                findings.elsewhere = elsewhere.found;
                findings.warnings.extend(elsewhere.warnings);
                Vec::new()
            }
        };
        findings.resources = resources.into_iter().map(|resource| (resource.id.clone(), Rc::new(resource))).collect();
        Ok(findings)
    }

    /// A kind that was left out is read only where that helps the guards, so its failure is no error.
    fn record_failure(&mut self, kinds: Vec<&'static Kind>, failure: &Failure) {
        for kind in kinds {
            if !matches!(self.findings.gaps.get(kind.name), Some((_, Gap::Skipped))) {
                self.findings.gaps.insert(kind.name, (kind, Gap::Failed(failure.clone())));
            }
        }
    }
}
