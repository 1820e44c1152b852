//! A sweep's policy in a file. Each key is the flag of the same name.

use std::collections::BTreeSet;
use std::path::Path;

use toml::Value;

use super::Settings;
use crate::commands::options::Options;
use crate::commands::parse;
use crate::external::files;
use crate::model::error::Error;
use crate::model::target::DataPolicy;

const VERSION: i64 = 1;
const LIMIT_MB: u64 = 1;
const KEYS: [&str; 17] = [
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

/// The cause, and the next step.
type Fault = (String, String);

#[derive(Default)]
pub struct Config {
    settings: Settings,
    options: Options,
}

pub fn open(path: &Path) -> Result<Config, Error> {
    let error = |(cause, hint): Fault| Error::refused("BadConfig", format!("{}: {cause}", path.display()), hint);
    read(&files::read_text(path, LIMIT_MB)?).map_err(error)
}

impl Config {
    /// Flags win.
    pub fn fill_in(self, settings: &mut Settings, options: &mut Options) {
        fn list<T>(given: &mut Vec<T>, stored: Vec<T>) {
            if given.is_empty() {
                *given = stored;
            }
        }
        fn one<T>(given: &mut Option<T>, stored: Option<T>) {
            *given = given.take().or(stored);
        }
        let (stored, extent) = (self.settings, &mut settings.extent);
        // `--region` and `--role-arn` answer the same questions as these two do.
        extent.all_regions |= stored.extent.all_regions && options.regions.is_empty();
        one(&mut extent.organization_role, stored.extent.organization_role.filter(|_| extent.role_arns.is_empty()));
        one(&mut extent.external_id, stored.extent.external_id);
        list(&mut extent.excluded_regions, stored.extent.excluded_regions);
        list(&mut extent.role_arns, stored.extent.role_arns);
        settings.all |= stored.all;
        one(&mut settings.older_than, stored.older_than);
        one(&mut settings.max_live, stored.max_live);
        list(&mut settings.tags, stored.tags);
        list(&mut settings.matching, stored.matching);
        list(&mut settings.excluded, stored.excluded);
        list(&mut settings.excluded_tags, stored.excluded_tags);
        options.disable_protection |= self.options.disable_protection;
        one(&mut options.data, self.options.data);
        list(&mut options.regions, self.options.regions);
        list(&mut options.only, self.options.only);
        list(&mut options.skip, self.options.skip);
    }

    fn set(&mut self, setting: &Setting) -> Result<(), Fault> {
        let Self { settings, options } = self;
        let text = |text: &str| Ok(text.to_owned());
        match setting.key.as_str() {
            "all" => settings.all = setting.switch()?,
            "older-than" => settings.older_than = setting.one(parse::duration)?,
            "max-live" => {
                settings.max_live = setting.one(|text| text.parse().map_err(|_| "give a number".to_owned()))?
            }
            "tag" => settings.tags = setting.list(parse::pair)?,
            "match" => settings.matching = setting.list(parse::glob)?,
            "exclude" => settings.excluded = setting.list(parse::glob)?,
            "exclude-tag" => settings.excluded_tags = setting.list(parse::key_or_pair)?,
            "all-regions" => settings.extent.all_regions = setting.switch()?,
            "exclude-region" => settings.extent.excluded_regions = setting.with_commas(parse::region)?,
            "role-arn" => settings.extent.role_arns = setting.list(parse::role_arn)?,
            "external-id" => settings.extent.external_id = setting.one(text)?,
            "organization-role" => settings.extent.organization_role = setting.one(text)?,
            "disable-protection" => options.disable_protection = setting.switch()?,
            "data" => options.data = setting.one(data_policy)?,
            "region" => options.regions = setting.with_commas(parse::region)?,
            "only" => options.only = setting.with_commas(parse::kind_or_service)?,
            "skip" => options.skip = setting.with_commas(parse::kind_or_service)?,
            key => {
                let likeness = |known: &&str| strsim::jaro_winkler(known, &key.to_lowercase());
                let nearest = KEYS.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
                return Err((format!("unknown key `{}`", setting.written), format!("did you mean `{nearest}`?")));
            }
        }
        Ok(())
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
            (format!("invalid value '{text}' for --{}: {cause}", self.key), "mend that setting".to_owned())
        })
    }

    fn switch(&self) -> Result<bool, Fault> {
        self.value.as_bool().ok_or_else(|| self.wrong("true or false"))
    }

    fn one<T>(&self, parse: Parser<T>) -> Result<Option<T>, Fault> {
        self.parsed(&word(&self.value).ok_or_else(|| self.wrong("one value"))?, parse).map(Some)
    }

    fn words(&self) -> Result<Vec<String>, Fault> {
        words(&self.value).ok_or_else(|| self.wrong("a list of strings"))
    }

    fn list<T>(&self, parse: Parser<T>) -> Result<Vec<T>, Fault> {
        self.words()?.iter().map(|text| self.parsed(text, parse)).collect()
    }

    fn with_commas<T>(&self, parse: Parser<T>) -> Result<Vec<T>, Fault> {
        self.words()?.iter().flat_map(|text| text.split(',')).map(|text| self.parsed(text, parse)).collect()
    }
}

fn read(text: &str) -> Result<Config, Fault> {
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
    let (mut config, mut seen) = (Config::default(), BTreeSet::new());
    for (written, value) in table {
        let setting = Setting { key: written.replace('_', "-"), written, value };
        config.set(&setting)?;
        let says_nothing =
            setting.value.as_bool() == Some(false) || words(&setting.value).is_some_and(|all| all.is_empty());
        if !says_nothing && !seen.insert(setting.key) {
            return Err((format!("`{}` is given twice", setting.written), "keep one".to_owned()));
        }
    }
    Ok(config)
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
        open(&path).unwrap().fill_in(&mut settings, &mut options);
        let policy = settings.policy().unwrap();
        assert_eq!((policy.older_than.as_secs(), policy.max_live), (6 * 3600, 10));
        assert_eq!(policy.tags, [("purpose".to_owned(), "e2e".to_owned())]);
        assert_eq!(policy.excluded_tags, [("hold".to_owned(), None)]);
        assert!(policy.excluded[0].is_match("ci-golden"));
        assert!(policy.matching.len() == 1 && policy.matching[0].is_match("pr-1"));
        assert_eq!(options.regions, ["eu-west-1"]);
        assert_eq!(settings.extent.excluded_regions, ["us-east-1"]);
        assert_eq!(options.data, Some(DataPolicy::Delete));
        assert!(options.disable_protection && options.skipped().contains("dns-record"));
    }

    #[test]
    fn every_key_that_is_suggested_is_known() {
        for key in KEYS {
            let (cause, _) = read(&format!("version = 1\n{key} = 1.5")).err().unwrap();
            assert!(cause.contains("wrong type"), "{cause}");
        }
    }
}
