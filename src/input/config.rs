//! A sweep's policy in a file. Each key is the flag of the same name.

use std::collections::BTreeSet;
use std::path::Path;

use toml::Value;

use super::options::Options;
use super::parse;
use super::sweep::{Settings, URL_VARIABLE};
use crate::model::error::Error;
use crate::model::target::DataPolicy;
use crate::report::words;
use crate::runtime::files;

const VERSION: i64 = 1;
const LIMIT_MB: u64 = 1;
/// Each pattern takes about 15 kB once it is compiled.
const LONGEST_LIST: usize = 2000;
const KEYS: [&str; 26] = [
    "with-related",
    "grace",
    "notify-url",
    "notify-command",
    "owner-tag",
    "only-account",
    "exclude-account",
    "session-name",
    "snapshot-volumes",
    "all",
    "all-regions",
    "disable-protection",
    "older-than",
    "max-live",
    "external-id",
    "organization-role",
    "data",
    "tag",
    "match",
    "exclude",
    "exclude-tag",
    "region",
    "exclude-region",
    "role-arn",
    "only",
    "skip",
];

/// They belong to one run, and not to a policy.
const ONLY_FLAGS: [&str; 14] = [
    "timeout",
    "settle",
    "shard",
    "yes",
    "dry-run",
    "profile",
    "account",
    "output",
    "report",
    "metrics-file",
    "github-actions",
    "log-format",
    "quiet",
    "verbose",
];

/// The cause, and the next step.
type Fault = (String, String);

/// Gives each setting that no flag has given its value from the file. Restrictions from both add up.
pub fn fill_in(path: &Path, settings: &mut Settings, options: &mut Options) -> Result<(), Error> {
    let error = |(cause, hint): Fault| {
        Error::refused("BadConfig", format!("{}: {}", path.display(), words::shortened(&cause)), hint)
    };
    let stored = read(&files::read_text(path, LIMIT_MB)?).map_err(error)?;
    // `--region` and `--role-arn` answer the same questions as two of the settings do.
    let overruled =
        [("all-regions", !options.regions.is_empty()), ("organization-role", !options.role_arns.is_empty())];
    let all =
        settings.all || stored.iter().any(|setting| setting.key == "all" && setting.value.as_bool() == Some(true));
    let mut used = stored.iter().filter(|setting| !overruled.contains(&(setting.key.as_str(), true)));
    used.try_for_each(|setting| setting.apply(settings, options, all)).map_err(error)?;
    options.check_data()
}

impl Setting {
    /// `all`: every cluster is asked for anyway, so that an empty list of tags or names widens nothing.
    fn apply(&self, settings: &mut Settings, options: &mut Options, all: bool) -> Result<(), Fault> {
        let extent = &mut settings.extent;
        match self.key.as_str() {
            "all" => self.switch(&mut settings.all),
            "older-than" => self.one(&mut settings.older_than, parse::duration),
            "max-live" => self.one(&mut settings.max_live, |text| text.parse().map_err(|_| "give a number".to_owned())),
            "tag" => {
                let mut stored = Vec::new();
                self.list(&mut stored, all || !settings.tags.is_empty(), |text| Ok(vec![parse::pair(text)?]))?;
                // No cluster has two values for one key, so there the flag's stands.
                stored.retain(|(key, _)| settings.tags.iter().all(|(given, _)| given != key));
                settings.tags.extend(stored);
                Ok(())
            }
            "with-related" => self.switch(&mut settings.with_related),
            "grace" => self.one(&mut settings.grace, parse::positive_duration),
            // The environment stands before the file. The URL is checked later, by a message that does not repeat it.
            "notify-url" if std::env::var(URL_VARIABLE).is_ok_and(|url| !url.trim().is_empty()) => Ok(()),
            "notify-url" => self.one(&mut settings.notify_url, |text| Ok(text.to_owned())),
            "notify-command" => self.one(&mut settings.notify_command, parse::word),
            "owner-tag" => self.list(&mut settings.owner_keys, true, |text| {
                text.split(',').map(|key| parse::word(key.trim())).collect()
            }),
            "match" => self.list(&mut settings.matching, all, |text| Ok(vec![parse::glob(text)?])),
            "exclude" => self.add(&mut settings.excluded, |text| Ok(parse::excluded_globs(text)?.0)),
            "exclude-tag" => self.add(&mut settings.excluded_tags, |text| Ok(vec![parse::excluded_tags(text)?])),
            "all-regions" => self.switch(&mut extent.all_regions),
            "exclude-region" => {
                self.add(&mut options.excluded_regions, |text| text.split(',').map(parse::region_or_glob).collect())
            }
            "role-arn" => self.list(&mut options.role_arns, false, |text| Ok(vec![parse::role_arn(text)?])),
            "external-id" => self.one(&mut options.external_id, |text| Ok(text.to_owned())),
            "organization-role" => self.one(&mut extent.organization_role, parse::word),
            "only-account" => {
                self.list(&mut extent.only_accounts, false, |text| text.split(',').map(parse::account).collect())
            }
            "exclude-account" => {
                self.add(&mut extent.excluded_accounts, |text| text.split(',').map(parse::account).collect())
            }
            "session-name" => self.one(&mut options.session_name, parse::session_name),
            "snapshot-volumes" => self.switch(&mut options.snapshot_volumes),
            key if ONLY_FLAGS.contains(&key) => Err((
                format!("`{}` is not a setting of the file", self.written),
                format!("remove the line, and pass --{key} on the command line"),
            )),
            "disable-protection" => self.switch(&mut options.disable_protection),
            "data" => self.one(&mut options.data, data_policy),
            "region" => self.list(&mut options.regions, false, |text| text.split(',').map(parse::region).collect()),
            "only" => self.list(&mut options.only, false, |text| text.split(',').map(parse::kind_or_service).collect()),
            "skip" => self.add(&mut options.skip, |text| text.split(',').map(parse::kind_or_service).collect()),
            key => {
                let likeness = |known: &&str| strsim::jaro_winkler(known, &key.to_lowercase());
                let nearest = KEYS.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
                Err((format!("unknown key `{}`", self.written), format!("did you mean `{nearest}`?")))
            }
        }
    }
}

fn data_policy(text: &str) -> Result<DataPolicy, String> {
    Value::from(text).try_into().map_err(|_| "write keep, delete or purge".to_owned())
}

struct Setting {
    written: String,
    key: String,
    value: Value,
}

type Parser<T> = fn(&str) -> Result<T, String>;

impl Setting {
    fn wrong(&self, expected: &str) -> Fault {
        (format!("`{}` has the wrong type", self.written), format!("give it {expected}"))
    }

    fn parsed<T>(&self, text: &str, parse: Parser<T>) -> Result<T, Fault> {
        parse(text).map_err(|cause| {
            (format!("invalid value '{text:.80}' for --{}: {cause}", self.key), "correct that setting".to_owned())
        })
    }

    fn switch(&self, given: &mut bool) -> Result<(), Fault> {
        *given |= self.value.as_bool().ok_or_else(|| self.wrong("true or false"))?;
        Ok(())
    }

    fn one<T>(&self, given: &mut Option<T>, parse: Parser<T>) -> Result<(), Fault> {
        let text = word(&self.value).ok_or_else(|| self.wrong("one value"))?;
        if given.is_none() {
            *given = Some(self.parsed(&text, parse)?);
        }
        Ok(())
    }

    /// For an exclusion. One more by flag must never bring back what the file excludes.
    fn add<T>(&self, given: &mut Vec<T>, parse: Parser<Vec<T>>) -> Result<(), Fault> {
        let mut stored = Vec::new();
        self.list(&mut stored, true, parse)?;
        given.extend(stored);
        Ok(())
    }

    fn list<T>(&self, given: &mut Vec<T>, may_be_empty: bool, parse: Parser<Vec<T>>) -> Result<(), Fault> {
        let texts = words(&self.value).ok_or_else(|| self.wrong("a list of strings"))?;
        // An exclusion may stand for each of its parts.
        if texts.iter().map(|text| text.split([',', ' ']).count()).sum::<usize>() > LONGEST_LIST {
            return Err((
                format!("`{}` has more than {LONGEST_LIST} values", self.written),
                "use a wildcard or a tag in their place".to_owned(),
            ));
        }
        if !given.is_empty() {
            return Ok(());
        }
        if texts.is_empty() && !may_be_empty {
            return Err((
                format!("`{}` is an empty list, which would not narrow the sweep", self.written),
                "fill it in, or remove the line".to_owned(),
            ));
        }
        texts.iter().try_for_each(|text| self.parsed(text, parse).map(|values| given.extend(values)))
    }
}

fn read(text: &str) -> Result<Vec<Setting>, Fault> {
    let mut table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line =
            error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
        (format!("line {line}: {}", error.message()), "correct the TOML; text needs straight double quotes".to_owned())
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
    let (mut all, mut seen) = (Vec::new(), BTreeSet::new());
    for (written, value) in table {
        let setting = Setting { key: written.replace('_', "-"), written, value };

        let says_nothing =
            setting.value.as_bool() == Some(false) || words(&setting.value).is_some_and(|all| all.is_empty());
        if !says_nothing && !seen.insert(setting.key.clone()) {
            return Err((format!("`{}` is given twice", setting.written), "keep one".to_owned()));
        }
        all.push(setting);
    }
    Ok(all)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_opens_whole_and_flags_win() {
        let mut settings = Settings { matching: vec![parse::glob("pr-*").unwrap()], ..Settings::default() };
        let mut options = Options { regions: vec!["eu-west-1".to_owned()], ..Options::default() };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/config-v1.toml");
        fill_in(&path, &mut settings, &mut options).unwrap();
        let policy = settings.policy().unwrap();
        assert_eq!((policy.older_than.as_secs(), policy.max_live), (6 * 3600, 10));
        assert_eq!(policy.tags, [("purpose".to_owned(), "e2e".to_owned())]);
        assert_eq!(policy.excluded_tags, [("hold".to_owned(), None)]);
        assert!(policy.excluded[0].is_match("ci-golden"));
        assert!(policy.matching.len() == 1 && policy.matching[0].is_match("pr-1"));
        assert_eq!(options.regions, ["eu-west-1"]);
        assert_eq!(options.excluded_regions, ["us-east-1"]);
        assert_eq!(options.data, Some(DataPolicy::Delete));
        assert!(options.disable_protection && options.skipped().contains("dns-record"));
    }

    #[test]
    fn every_key_that_is_suggested_is_known() {
        for key in KEYS {
            let stored = read(&format!("version = 1\n{key} = 1.5")).unwrap();
            let (cause, _) = stored[0].apply(&mut Settings::default(), &mut Options::default(), false).unwrap_err();
            assert!(cause.contains("wrong type"), "{cause}");
        }
    }
}
