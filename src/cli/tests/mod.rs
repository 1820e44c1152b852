//! The command line and the files that it names, up to the first call to AWS.

mod config;
mod docs;
mod exclusions;
mod flags;

use super::Command;
use crate::input::options::Options;
use crate::input::sweep::Settings;
use crate::model::error::{Error, Exit};
use crate::report::errors::ErrorEntry;

/// The message and the next step of an error that exits 2.
fn refusal(error: Error) -> String {
    assert_eq!(error.exit, Exit::Refused);
    let entry = ErrorEntry::from(&error);
    format!("{entry}\n{}", entry.hint)
}

/// `line` is what follows `teardown`, quoted as for a shell.
fn parse(line: &str) -> Result<(Command, Options), String> {
    let words = shlex::split(&format!("teardown {line}")).unwrap();
    super::parse(words).map_err(|error| error.to_string())?.checked().map_err(refusal)
}

/// What a sweep with these flags works with, once it has read its config and made its checks.
fn sweep(flags: &str, config: Option<&[u8]>) -> Result<(Settings, Options), String> {
    let (Command::Sweep(args), mut options) = parse(&format!("sweep {flags}"))? else { panic!("not a sweep") };
    let mut settings = Settings::from(*args);
    if let Some(bytes) = config {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        crate::input::config::fill_in(file.path(), &mut settings, &mut options).map_err(refusal)?;
    }
    settings.policy().map_err(refusal)?;
    settings.webhook(options.dry_run).map_err(refusal)?;
    Ok((settings, options))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, String>, words: &str, case: &str) {
    let Err(message) = result else { panic!("accepted: {case:.200}") };
    assert!(message.contains(words), "{case:.200}\nshould say: {words}\nsays: {message:.400}");
}
