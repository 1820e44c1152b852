//! Prometheus text, made from the JSON document so that the two always agree.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

/// The runs of a document: a sweep's clusters, or the document itself.
pub fn runs(document: &Value) -> &[Value] {
    document["clusters"].as_array().map_or(std::slice::from_ref(document), Vec::as_slice)
}

pub fn each<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().map_or(&[], Vec::as_slice)
}

pub fn render(document: &Value, exit_code: u8, took: Duration) -> String {
    let (mut resources, mut clusters) = (BTreeMap::new(), BTreeMap::new());
    let label = |name: &str, value: &Value| {
        format!(
            "{name}=\"{}\"",
            value.as_str().unwrap_or_default().replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
        )
    };
    for run in runs(document) {
        let place = format!("{},{}", label("account", &run["account"]), label("region", &run["region"]));
        *clusters.entry(format!("{{{place},{}}}", label("result", &run["result"]))).or_insert(0.0) += 1.0;
        for resource in each(run, "resources") {
            *resources.entry(format!("{{{place},{}}}", label("outcome", &resource["outcome"]))).or_insert(0.0) += 1.0;
        }
    }
    let stopped = runs(document)
        .iter()
        .filter_map(|run| run["monthly_usd"]["deleted"].as_f64())
        .fold(0.0, |sum, cost| sum + cost);
    let single = |value: f64| BTreeMap::from([(String::new(), value)]);
    let gauges = [
        ("exit_code", "The exit code of the last run.", single(exit_code.into())),
        ("last_run_timestamp_seconds", "When the last run ended.", single(jiff::Timestamp::now().as_second() as f64)),
        ("duration_seconds", "How long the last run took.", single(took.as_secs_f64())),
        ("errors", "Errors in the last run.", single(each(document, "errors").len() as f64)),
        ("stopped_monthly_usd", "Estimated monthly cost of what the last run deleted.", single(stopped)),
        ("clusters", "Clusters in the last run, by result.", clusters),
        ("resources", "Resources in the last run, by outcome.", resources),
    ];
    let gauge = |(name, help, samples): (&str, &str, BTreeMap<String, f64>)| {
        let lines: String =
            samples.iter().map(|(labels, value)| format!("teardown_{name}{labels} {value}\n")).collect();
        format!("# HELP teardown_{name} {help}\n# TYPE teardown_{name} gauge\n{lines}")
    };
    gauges.into_iter().map(gauge).collect()
}
