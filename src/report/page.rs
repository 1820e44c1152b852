//! Lays out lines and lists for a terminal.

use std::collections::BTreeMap;

use console::{measure_text_width, style};

use super::words::inert;
use crate::model::kind::Role;
use crate::model::outcome::Item;
use crate::model::resource::Resource;

/// A longer plan is summed up.
const FULL_PLAN_UP_TO: usize = 150;
const SAMPLES: usize = 3;
const BRANCHES_SHOWN: usize = 12;
const WIDEST_COLUMN: usize = 44;

#[derive(Clone, Copy)]
pub struct Layout {
    pub verbose: bool,
    /// None in a pipe, where lines are never broken.
    pub width: Option<usize>,
}

pub struct Page {
    pub layout: Layout,
    pub text: String,
}

/// In the order in which a reader cares.
#[derive(PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Purpose {
    Data,
    Compute,
    #[strum(to_string = "Load balancing and DNS")]
    Traffic,
    Identity,
    Other,
    Network,
}

fn purpose(resource: &Resource) -> Purpose {
    match (resource.kind.role, resource.kind.service, resource.kind.name) {
        _ if resource.data.is_some() => Purpose::Data,
        (Role::Instance | Role::ControlPlane | Role::Launcher, ..) | (_, "eks" | "autoscaling", _) => Purpose::Compute,
        (.., "volume" | "launch-template" | "placement-group" | "dedicated-host") => Purpose::Compute,
        (Role::Balancing, ..) | (_, "route53", _) => Purpose::Traffic,
        (_, "iam" | "kms", _) | (.., "key-pair") => Purpose::Identity,
        (_, "ec2", _) => Purpose::Network,
        _ => Purpose::Other,
    }
}

impl Page {
    pub fn new(layout: Layout) -> Self {
        Self { layout, text: String::new() }
    }

    pub fn line(&mut self, indent: usize, text: &str) {
        self.hanging(indent, indent, text);
    }

    /// Breaks between words where the terminal is too narrow.
    pub fn hanging(&mut self, first: usize, indent: usize, text: &str) {
        let (first, indent) = (" ".repeat(first), " ".repeat(indent));
        let options = textwrap::Options::new(self.layout.width.unwrap_or(usize::MAX))
            .initial_indent(&first)
            .subsequent_indent(&indent);
        // An id that is broken in two cannot be copied.
        let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.text += &(textwrap::fill(text, options) + "\n");
    }

    pub fn heading(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.line(0, &style(text).bold().to_string());
    }

    /// Under a word such as `next:`.
    pub fn advice(&mut self, word: &str, text: &str) {
        self.hanging(2, 8, &format!("{} {}", style(word).bold(), inert(text)));
    }

    /// On one line whatever the width, so that it can be copied.
    pub fn command(&mut self, command: &str) {
        self.text += &format!("    {}\n", inert(command));
    }

    /// An ARN is long, so its name stands for it unless all is asked for.
    pub fn title(&self, resource: &Resource) -> String {
        inert(&match resource.label() {
            Some(name) if resource.id.starts_with("arn:") && !self.layout.verbose => name.to_owned(),
            Some(name) if !resource.id.contains(name) => format!("{} {name}", resource.id),
            _ => resource.id.clone(),
        })
    }

    /// The first few, and a line for the rest.
    pub fn some<T>(&mut self, all: &[T], indent: usize, mut show: impl FnMut(&mut Self, &T)) {
        let limit = if self.layout.verbose { usize::MAX } else { BRANCHES_SHOWN };
        all.iter().take(limit).for_each(|one| show(self, one));
        if all.len() > limit {
            self.line(indent, &format!("and {} more (-v lists all)", all.len() - limit));
        }
    }

    pub fn by_purpose(&mut self, items: &[&Item], note: impl Fn(&Item) -> String) {
        let shown = if items.len() > FULL_PLAN_UP_TO && !self.layout.verbose { SAMPLES } else { usize::MAX };
        let mut purposes: BTreeMap<Purpose, BTreeMap<_, Vec<&Item>>> = BTreeMap::new();
        for item in items {
            // What takes longest is the heart of its group: the cluster before its nodes, and those before their disks.
            let kind = (std::cmp::Reverse(item.resource.kind.takes), item.resource.kind.name);
            purposes.entry(purpose(&item.resource)).or_default().entry(kind).or_default().push(item);
        }
        let has_headings = purposes.len() > 1;
        for (purpose, kinds) in purposes {
            if has_headings {
                self.line(1, &style(purpose).underlined().to_string());
            }
            for ((_, kind), members) in kinds {
                self.line(2, &format!("{} ({})", style(kind).cyan(), members.len()));
                self.members(&members[..members.len().min(shown)], &note);
                if members.len() > shown {
                    self.line(4, &format!("and {} more (-v lists all)", members.len() - shown));
                }
            }
        }
    }

    fn members(&mut self, members: &[&Item], note: &impl Fn(&Item) -> String) {
        let titles: Vec<String> = members.iter().map(|item| self.title(&item.resource)).collect();
        let column = titles
            .iter()
            .map(|title| measure_text_width(title))
            .filter(|&width| width <= WIDEST_COLUMN)
            .max()
            .unwrap_or(0);
        for (title, item) in titles.iter().zip(members) {
            let (title, note) = (console::pad_str(title, column, console::Alignment::Left, None), inert(&note(item)));
            if self.layout.width.is_none_or(|width| 6 + measure_text_width(&title) + measure_text_width(&note) <= width)
            {
                self.line(4, &format!("{title}  {}", style(note).dim()));
            } else {
                self.line(4, &title);
                self.line(6, &style(note).dim().to_string());
            }
        }
    }
}
