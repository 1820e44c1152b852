//! The report of `teardown orphans`: a table, JSON or CSV.

use jiff::Timestamp;
use serde::Serialize;

use super::command::Commands;
use super::errors::{self, ErrorEntry};
use super::json::SCHEMA;
use super::offers::{self, OfferEntry};
use super::page::{Layout, Page};
use super::words::cents;
use super::words::{self, count, inert};
use super::{Report, digest, reasons, text, undo};
use crate::facts::prices;
use crate::model::marks;
use crate::model::outcome::{Place, Summary};
use crate::rules::orphans::{Orphan, Proof};

/// One region's orphans.
pub struct Found {
    pub place: Place,
    pub orphans: Vec<Orphan>,
    /// It has the commands that delete them.
    pub advice: Summary,
}

#[derive(Serialize)]
struct OrphanEntry {
    account: String,
    region: String,
    kind: &'static str,
    id: String,
    name: Option<String>,
    evidence: &'static str,
    created: Option<Timestamp>,
    age_seconds: Option<u64>,
    size_gib: Option<i32>,
    claim: Option<String>,
    service: Option<String>,
    owner: Option<String>,
    estimated_monthly_usd: f64,
    proven_dead: bool,
    reason: &'static str,
    /// These three are of a snapshot by `--snapshot-volumes`.
    cluster: Option<String>,
    volume: Option<String>,
    restore: Option<String>,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    command: &'static str,
    orphans: &'a [OrphanEntry],
    totals: Totals,
    next: &'a [OfferEntry],
    decisions: &'a [OfferEntry],
    not_checked: &'a [&'static str],
    errors: Vec<ErrorEntry>,
    cost_basis: &'static str,
}

#[derive(Clone, Copy, Serialize)]
struct Totals {
    orphans: usize,
    proven_dead: usize,
    estimated_monthly_usd: f64,
}

fn reason(proof: Proof) -> &'static str {
    match proof {
        Proof::Dead => "proven dead: what it served is gone, and nothing uses it",
        Proof::HoldsData => "not proven dead: it holds data, and AWS cannot show that nobody wants it",
        Proof::IssuerMayLive => "not proven dead: its issuer may be a cluster in another account",
        Proof::NodeUnknown => "not proven dead: nothing shows which node it was made for",
        Proof::IdleNetwork => {
            "not proven dead: its NAT gateways or endpoints serve nothing now, but may be waiting for a job"
        }
        Proof::Held => "not proven dead: something still refers to it, as `teardown explain` shows",
    }
}

fn entry(place: &Place, Orphan { resource, proof }: &Orphan) -> OrphanEntry {
    OrphanEntry {
        account: place.account.clone().unwrap_or_default(),
        region: place.region.clone().unwrap_or_default(),
        kind: resource.kind.name,
        id: resource.id.clone(),
        name: resource.label().map(str::to_owned),
        evidence: resource.kubernetes_sign.unwrap_or_default(),
        created: resource.created,
        age_seconds: resource.created.map(|created| reasons::age(created).as_secs()),
        size_gib: reasons::size_gib(resource),
        claim: marks::claim_of(resource),
        service: marks::service_of(resource).map(str::to_owned),
        owner: marks::owner_of(resource, &marks::OWNER_KEYS).map(str::to_owned),
        estimated_monthly_usd: cents(resource.monthly_usd),
        proven_dead: *proof == Proof::Dead,
        reason: reason(*proof),
        cluster: undo::cluster_of(resource).map(str::to_owned),
        volume: resource.tag(marks::SNAPSHOT_OF).map(str::to_owned),
        restore: undo::restoring(resource, Commands { place, target: None }),
    }
}

fn section(page: &mut Page, Found { place, orphans, .. }: &Found) {
    page.heading(&words::capitalised(&text::whereabouts(place)));
    for group in orphans.chunk_by(|one, other| one.proof == other.proof) {
        page.line(1, &words::capitalised(reason(group[0].proof)));
        for Orphan { resource, .. } in group {
            let age = resource.created.map(|created| format!("{} old", words::duration(reasons::age(created))));
            let service = marks::service_of(resource).map(|it| format!("Service {it}"));
            let cost = (resource.monthly_usd > 0.0).then(|| words::cost(resource.monthly_usd, "$ a month"));
            let facts: Vec<String> =
                age.into_iter().chain(reasons::facts(resource)).chain(service).chain(cost).collect();
            page.entry(2, resource, &facts.join(", "));
            if let Some((volume, command)) =
                resource.tag(marks::SNAPSHOT_OF).zip(undo::restoring(resource, Commands { place, target: None }))
            {
                page.line(4, &inert(&format!("To restore {volume}:")));
                page.command(&command);
            }
        }
    }
}

pub fn report(all: &[Found], summary: &Summary, extent: &str, as_csv: bool, layout: Layout) -> Report {
    let entries: Vec<OrphanEntry> =
        all.iter().flat_map(|Found { place, orphans, .. }| orphans.iter().map(|it| entry(place, it))).collect();
    let offered = |list: fn(&Summary, Commands) -> Vec<OfferEntry>| {
        Vec::from_iter(all.iter().flat_map(|it| list(&it.advice, Commands { place: &it.place, target: None })))
    };
    let (next, decisions) = (offered(offers::next), offered(offers::decisions));
    let totals = Totals {
        orphans: entries.len(),
        proven_dead: entries.iter().filter(|it| it.proven_dead).count(),
        estimated_monthly_usd: cents(entries.iter().fold(0.0, |sum, it| sum + it.estimated_monthly_usd)),
    };
    let mut page = Page::new(layout);
    all.iter().filter(|found| !found.orphans.is_empty()).for_each(|found| section(&mut page, found));
    offers::show(&mut page, &next, &decisions);
    if totals.orphans > 0 {
        let (amount, cost) = (count(totals.orphans, "orphan"), words::dollars(totals.estimated_monthly_usd));
        page.heading(&inert(&format!(
            "{amount} in {extent}, costing about {cost} a month in all. Proven dead: {}.",
            totals.proven_dead
        )));
        page.line(0, "To delete one that is not proven dead, give its id to the command `resource`.");
    } else if summary.errors.is_empty() {
        page.line(0, &format!("No orphans found in {extent}."));
    }
    let (not_checked, errors) = (&summary.not_checked, errors::entries(&summary.errors));
    let document = Document {
        schema: SCHEMA,
        command: "orphans",
        orphans: &entries,
        totals,
        next: &next,
        decisions: &decisions,
        not_checked,
        errors,
        cost_basis: prices::BASIS,
    };
    let run = |Found { place, orphans, .. }: &Found| digest::Run {
        account: place.account.clone().unwrap_or_default(),
        region: place.region.clone().unwrap_or_default(),
        running_monthly_usd: cents(orphans.iter().fold(0.0, |sum, it| sum + it.resource.monthly_usd)),
        ..digest::Run::default()
    };
    let mut report = Report::new(summary, &document, all.iter().map(run).collect(), page.text);
    report.digest.is_of_orphans = true;
    if as_csv {
        report.text = super::json::as_csv(&report.json["orphans"], &CSV_COLUMNS);
    }
    report
}

const CSV_COLUMNS: [&str; 14] = [
    "account",
    "region",
    "kind",
    "id",
    "name",
    "created",
    "size_gib",
    "claim",
    "service",
    "owner",
    "estimated_monthly_usd",
    "proven_dead",
    "reason",
    "cluster",
];
