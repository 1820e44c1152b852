//! Prometheus text.

use std::collections::BTreeMap;
use std::time::Duration;

use super::digest::{Digest, Run};

pub fn render(digest: &Digest, exit_code: u8, took: Duration) -> String {
    let (mut resources, mut clusters, mut running) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let label = |name: &str, value: &str| {
        format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let place_of = |run: &Run| format!("{},{}", label("account", &run.account), label("region", &run.region));
    for run in digest.runs.iter().chain(&digest.spared) {
        *running.entry(format!("{{{}}}", place_of(run))).or_insert(0.0) += run.running_monthly_usd;
    }
    for run in &digest.runs {
        let place = place_of(run);
        if !digest.is_of_orphans {
            *clusters.entry(format!("{{{place},{}}}", label("result", run.result))).or_insert(0.0) += 1.0;
        }
        for line in &run.lines {
            *resources.entry(format!("{{{place},{}}}", label("outcome", line.outcome.into()))).or_insert(0.0) += 1.0;
        }
    }
    let stopped = digest.runs.iter().fold(0.0, |sum, run| sum + run.stopped_monthly_usd);
    let single = |value: f64| BTreeMap::from([(String::new(), value)]);
    let gauges = [
        ("exit_code", "The exit code of the last run.", single(exit_code.into())),
        ("last_run_timestamp_seconds", "When the last run ended.", single(jiff::Timestamp::now().as_second() as f64)),
        ("duration_seconds", "How long the last run took.", single(took.as_secs_f64())),
        ("errors", "Errors in the last run.", single(digest.errors.len() as f64)),
        ("stopped_monthly_usd", "Estimated monthly cost of what the last run deleted.", single(stopped)),
        ("running_monthly_usd", "Estimated monthly cost of what the selected clusters still have.", running),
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
