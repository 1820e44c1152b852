//! Lays out lines and lists for a terminal.

use console::style;

use super::advice::Advice;
use super::words::inert;
use crate::model::resource::Resource;

/// How many entries of a list that is only for information are shown without `-v`.
const ENTRIES_SHOWN: usize = 8;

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

    pub fn advice(&mut self, advice: &Advice) {
        for (sentence, command) in &advice.0 {
            self.line(2, &inert(sentence));
            command.iter().for_each(|command| self.command(command));
        }
    }

    /// On one line whatever the width, so that it can be copied.
    pub fn command(&mut self, command: &str) {
        self.text += &format!("    {}\n", style(inert(command)).bold());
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
        let limit = if self.layout.verbose { usize::MAX } else { ENTRIES_SHOWN };
        all.iter().take(limit).for_each(|one| show(self, one));
        if all.len() > limit {
            self.line(indent, &format!("and {} more (-v lists all)", all.len() - limit));
        }
    }

    /// One resource, and some words about it.
    pub fn entry(&mut self, indent: usize, resource: &Resource, note: &str) {
        let subject = format!("{} {}", style(resource.kind.name).cyan(), self.title(resource));
        let note = if note.is_empty() { String::new() } else { format!(": {}", inert(note)) };
        self.hanging(indent, indent + 4, &(subject + &note));
    }
}
