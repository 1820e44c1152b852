//! Draws a plan: an arrow leads from what goes first to what waits for it.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::words::inert;
use crate::rules::plan::Step;

struct Drawing {
    labels: Vec<String>,
    arrows: BTreeSet<(usize, usize)>,
}

fn draw(steps: &[Step]) -> Drawing {
    let resources: BTreeMap<&str, String> =
        steps.iter().map(|step| (step.subject().id.as_str(), inert(&step.subject().to_string()))).collect();
    let numbers: BTreeMap<&str, usize> = resources.keys().copied().zip(0..).collect();
    let number = |step: &Step| numbers[step.subject().id.as_str()];
    let arrows =
        steps.iter().flat_map(|step| step.after.iter().map(move |&earlier| (number(&steps[earlier]), number(step))));
    Drawing { arrows: arrows.filter(|(from, to)| from != to).collect(), labels: resources.into_values().collect() }
}

pub fn dot(steps: &[Step]) -> String {
    let Drawing { labels, arrows } = draw(steps);
    let nodes = labels
        .iter()
        .enumerate()
        .map(|(at, label)| format!("  n{at} [label=\"{}\"];\n", label.replace('\\', r"\\").replace('"', "\\\"")));
    let body: String = nodes.chain(arrows.iter().map(|(from, to)| format!("  n{from} -> n{to};\n"))).collect();
    format!("digraph teardown {{\n  rankdir=LR;\n  node [shape=box];\n{body}}}\n")
}

pub fn mermaid(steps: &[Step]) -> String {
    let Drawing { labels, arrows } = draw(steps);
    let escape = |letter: char| {
        if letter.is_alphanumeric() || " -./:_".contains(letter) {
            letter.to_string()
        } else {
            format!("#{};", u32::from(letter))
        }
    };
    let nodes = labels
        .iter()
        .enumerate()
        .map(|(at, label)| format!("  n{at}[\"{}\"]\n", label.chars().map(escape).collect::<String>()));
    let body: String = nodes.chain(arrows.iter().map(|(from, to)| format!("  n{from} --> n{to}\n"))).collect();
    format!("flowchart LR\n{body}")
}
