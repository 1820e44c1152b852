//! The table of kinds.

use serde::Serialize;

use super::json::SCHEMA;
use super::{Report, words};
use crate::model::kind::{Found, Kind};
use crate::model::outcome::Summary;

#[derive(Serialize)]
struct Kinds {
    schema: u32,
    kinds: Vec<KindEntry>,
}

#[derive(Serialize)]
struct KindEntry {
    kind: &'static str,
    service: &'static str,
    scope: &'static str,
}

fn found_by(kind: &Kind) -> String {
    match kind.found {
        Found::ByTag => "tag".to_owned(),
        Found::InVpc => "tag or VPC".to_owned(),
        Found::Listed => "listing all".to_owned(),
        Found::OneByOne => "reading each one's tags".to_owned(),
        Found::BySearch => "tag search".to_owned(),
        Found::Under(parent) => format!("its {}", parent.name),
        Found::Searched => "tag search; reported, not deleted".to_owned(),
    }
}

pub fn report(mut kinds: Vec<&Kind>, markdown: bool) -> Report {
    kinds.sort_by_key(|kind| (kind.service, kind.name));
    let scope = |kind: &Kind| if kind.global { "account" } else { "region" };
    let mut rows = vec![["kind", "service", "scope", "found by"].map(str::to_owned).to_vec()];
    rows.extend(
        kinds
            .iter()
            .map(|kind| vec![kind.name.to_owned(), kind.service.to_owned(), scope(kind).to_owned(), found_by(kind)]),
    );
    let text = if markdown {
        rows.insert(1, vec!["---".to_owned(); 4]);
        rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect()
    } else {
        words::table(rows)
    };
    let kinds =
        kinds.iter().map(|kind| KindEntry { kind: kind.name, service: kind.service, scope: scope(kind) }).collect();
    Report::new(&Summary::default(), &Kinds { schema: SCHEMA, kinds }, Vec::new(), text)
}
