//! Small pieces of wording.

use crate::model::resource::Untouchable;
use std::time::Duration;

pub fn acts(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// An id as one word of a command.
pub fn quoted(id: &str) -> String {
    if !id.is_empty() && id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./:=,@+".contains(letter)) {
        return id.to_owned();
    }
    shlex::try_quote(id).map_or_else(|_| "ID".to_owned(), Into::into)
}

/// Keeps text from users or AWS from acting on a terminal, or as a command in a workflow's log.
pub fn inert(text: &str) -> String {
    let escaped: String = text
        .chars()
        .map(|letter| if acts(letter) { letter.escape_default().to_string() } else { letter.to_string() })
        .collect();
    let escaped = escaped.replace("##[", "## [");
    escaped.trim_start().strip_prefix("::").map_or(escaped.clone(), |rest| format!(": :{rest}"))
}

/// The two largest units, such as `3h 5m`.
pub fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        3600..86400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d {}h", seconds / 86400, seconds % 86400 / 3600),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {}", plural(number, noun))
}

pub fn plural(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 || noun.ends_with("options") => noun.to_owned(),
        Some(stem) if !stem.ends_with(['a', 'e']) => format!("{stem}ies"),
        _ if noun.ends_with('s') => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// To the minute, such as `2026-12-01 10:00 UTC`.
pub fn time(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// A spreadsheet would run a cell that starts with one of these as a formula, so that gets an apostrophe first.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let as_text =
        |cell: String| if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        // Writing to memory fails only if rows differ in length.
        let _ = writer.write_record(row.iter().map(|cell| as_text(inert(cell))));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 10.0 { format!("${amount:.2}") } else { format!("${amount:.0}") }
}

/// Plain columns, each as wide as its widest cell.
pub fn table(rows: Vec<Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt() + "\n"
}

/// The wording with the amount for its `$`, or nothing for what is free.
pub fn cost(amount: f64, wording: &str) -> String {
    if amount > 0.0 { wording.replace('$', &dollars(amount)) } else { String::new() }
}

/// Keeps both ends of a message that may quote a huge value.
pub fn shortened(text: &str) -> String {
    const END: usize = 80;
    let length = text.chars().count();
    if length <= 3 * END {
        return text.to_owned();
    }
    format!("{}...{}", String::from_iter(text.chars().take(END)), String::from_iter(text.chars().skip(length - END)))
}

pub fn untouchable(what: Untouchable) -> &'static str {
    match what {
        Untouchable::DefaultVpc => "the default VPC",
        Untouchable::DefaultSubnet => "a default subnet",
        Untouchable::OtherAccount => "owned by another account",
        Untouchable::OtherRegion => "for a cluster in another region",
        Untouchable::Caller => "the identity that this run acts as",
        Untouchable::InUntouchableVpc => "part of a VPC that is never deleted",
    }
}

pub fn cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0
}

/// The sentence by which a report's changes can be found in CloudTrail.
pub fn run_id() -> String {
    format!("Run id: {}.", crate::runtime::identity::run_id())
}
