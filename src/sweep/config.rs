//! A sweep's policy in a file. Each key is the flag of the same name.

use std::collections::BTreeMap;
use std::path::Path;

use toml::Value;

use crate::files;
use crate::outcome::Problem;

const VERSION: i64 = 1;
const LIMIT_MB: u64 = 1;
const SWITCHES: [&str; 3] = ["all", "all-regions", "disable-protection"];
const SINGLES: [&str; 5] = ["older-than", "max-live", "external-id", "organization-role", "data"];
const LISTS: [&str; 9] =
    ["tag", "match", "exclude", "exclude-tag", "region", "exclude-region", "role-arn", "only", "skip"];

/// Flag name -> its values. A switch that is on has none.
pub type Settings = BTreeMap<String, Vec<String>>;

pub fn open(path: &Path) -> Result<Settings, Problem> {
    let problem =
        |(cause, hint): (String, String)| Problem::new("BadConfig", format!("{}: {cause}", path.display()), hint);
    parse(&files::read_text(path, LIMIT_MB)?).map_err(problem)
}

/// An error is its cause and the next step.
fn parse(text: &str) -> Result<Settings, (String, String)> {
    let mut table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line =
            error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
        (format!("line {line}: {}", error.message()), "mend the TOML; text needs straight double quotes".to_owned())
    })?;
    match table.remove("version") {
        Some(Value::Integer(VERSION)) => {}
        Some(Value::Integer(other)) => {
            return Err((
                format!("has version {other}, and this teardown reads {VERSION}"),
                "upgrade teardown".to_owned(),
            ));
        }
        _ => return Err(("has no version number".to_owned(), format!("start it with `version = {VERSION}`"))),
    }
    let mut settings = Settings::new();
    for (written, value) in table {
        let key = written.replace('_', "-");
        let wrong = |expected: &str| (format!("`{written}` has the wrong type"), format!("give it {expected}"));
        let values = if SWITCHES.contains(&key.as_str()) {
            if !value.as_bool().ok_or_else(|| wrong("true or false"))? {
                continue;
            }
            Vec::new()
        } else if SINGLES.contains(&key.as_str()) {
            vec![word(&value).ok_or_else(|| wrong("one value"))?]
        } else if LISTS.contains(&key.as_str()) {
            match words(&value).ok_or_else(|| wrong("a list of strings"))? {
                none if none.is_empty() => continue,
                values => values,
            }
        } else {
            let known = SWITCHES.into_iter().chain(SINGLES).chain(LISTS);
            let nearest = known.max_by(|a, b| {
                strsim::jaro_winkler(a, &key.to_lowercase()).total_cmp(&strsim::jaro_winkler(b, &key.to_lowercase()))
            });
            return Err((
                format!("unknown key `{written}`"),
                format!("did you mean `{}`?", nearest.unwrap_or_default()),
            ));
        };
        if settings.insert(key, values).is_some() {
            return Err((format!("`{written}` is given twice"), "keep one".to_owned()));
        }
    }
    Ok(settings)
}

fn word(value: &Value) -> Option<String> {
    value.as_str().map(|text| text.trim().to_owned()).or_else(|| value.as_integer().map(|number| number.to_string()))
}

fn words(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(values) => values.iter().map(word).collect(),
        Value::Table(pairs) => pairs.iter().map(|(key, value)| Some(format!("{key}={}", word(value)?))).collect(),
        single => Some(vec![word(single)?]),
    }
}
