//! The command line against its own docs.

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use crate::cli::{self, Cli};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root().join("README.md")])
        .collect()
}

/// Parses each line that is a `teardown` command, and returns how many there were.
fn parse_examples(text: &str) -> usize {
    let text = text.replace("\\\n", " ");
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("teardown ") && !line.ends_with(['.', ':', ',']))
        .collect();
    for line in &lines {
        let words = shlex::split(line).unwrap().into_iter().take_while(|word| word != ">" && word != "|");
        if let Err(error) = cli::parse(words) {
            panic!("{line}\n{error}");
        }
    }
    lines.len()
}

#[test]
fn every_command_has_examples_that_parse() {
    fn visit(command: &clap::Command) {
        for inner in command.get_subcommands() {
            let examples = inner.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(parse_examples(&examples) > 0, "{} has no example", inner.get_name());
            assert!(examples.lines().all(|line| line.len() <= 80), "it would break when pasted:\n{examples}");
            assert!(inner.get_about().is_some(), "{} does not say what it does", inner.get_name());
            visit(inner);
        }
    }
    cli::command().debug_assert();
    visit(&Cli::command());
}

#[test]
fn every_command_in_the_docs_parses() {
    let code_blocks = |page: &PathBuf| {
        std::fs::read_to_string(page).unwrap().split("```").skip(1).step_by(2).map(parse_examples).sum::<usize>()
    };
    assert!(pages().iter().map(code_blocks).sum::<usize>() > 30);
}
