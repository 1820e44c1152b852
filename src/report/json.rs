//! The JSON document. Fields may be added, never changed.

use serde_json::{Value, json};

use crate::aws::prices;
use crate::outcome::{Item, Outcome, Place, Summary};

pub const SCHEMA: u32 = 1;

pub fn cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0
}

pub fn document(place: &Place, summary: &Summary) -> Value {
    json!({
        "schema": SCHEMA,
        "command": place.command,
        "cluster": place.cluster,
        "account": place.account,
        "region": place.region,
        "result": summary.ending.result(),
        "resources": summary.items.iter().map(resource).collect::<Vec<_>>(),
        "changes": summary.changes,
        "preparations": summary.preparations,
        "not_checked": summary.not_checked,
        "errors": summary.errors,
        "warnings": summary.warnings,
        "similar_names": summary.similar_names,
        "monthly_usd": {
            "deleted": cents(summary.monthly_usd(Outcome::Deleted)),
            "would_delete": cents(summary.monthly_usd(Outcome::WouldDelete)),
            "basis": prices::BASIS,
        },
    })
}

fn resource(item: &Item) -> Value {
    json!({
        "kind": item.resource.kind.name,
        "id": item.resource.id,
        "name": item.resource.label(),
        "evidence": item.evidence,
        "outcome": item.outcome,
        "reason": item.reason,
        "blocked_by": item.blocked_by,
        "hint": item.hint,
        "foreign": item.foreign,
        "data": item.resource.data.is_some(),
    })
}
