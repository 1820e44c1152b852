//! Checks the values of flags, before anything is asked of AWS.

use std::time::Duration;

use globset::{GlobBuilder, GlobMatcher};

use super::exclusions;
use super::values::Jump;
use crate::catalog;
use crate::facts::arn::{Arn, EKS_CLUSTER, IAM_ROLE};
use crate::model::kind::{Kind, Role};

pub const LONGEST_DURATION: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
/// The longest tag value that AWS allows.
const LONGEST_NAME: usize = 256;
const LONGEST_PATTERN: usize = 4096;

/// Something that the user named, with the region and account that its ARN brings.
#[derive(Clone, Debug)]
pub struct Named {
    pub id: String,
    pub region: Option<String>,
    pub account: Option<String>,
}

impl Named {
    pub fn plain(id: impl Into<String>) -> Self {
        Self { id: id.into(), region: None, account: None }
    }
}

fn named(text: &str, id: String) -> Result<Named, String> {
    let arn = Arn::parse(text);
    let part = |read: for<'a> fn(&Arn<'a>) -> &'a str| arn.as_ref().map(read).filter(|part| !part.is_empty());
    Ok(Named {
        id,
        region: part(|arn| arn.region).map(region).transpose()?,
        account: part(|arn| arn.account).map(account).transpose()?,
    })
}

pub fn cluster(text: &str) -> Result<Named, String> {
    let text = text.trim();
    let name = match Arn::parse(text) {
        Some(arn) if arn.resource_type() == EKS_CLUSTER => arn.split().1,
        _ if text.starts_with("arn:") => {
            return Err(
                "this is not an EKS cluster's ARN, which reads arn:aws:eks:REGION:ACCOUNT:cluster/NAME".to_owned()
            );
        }
        _ => text,
    };
    if name.is_empty() {
        Err("the name is empty; check the variable that it came from".to_owned())
    } else if name.contains(['*', '?']) {
        Err("a name is matched exactly and takes no wildcard; `teardown sweep --match` does".to_owned())
    } else if name.len() > LONGEST_NAME || name.contains(char::is_control) {
        Err(format!(
            "a name has at most {LONGEST_NAME} characters, and no control characters; `teardown list` shows the names"
        ))
    } else {
        named(text, name.to_owned())
    }
}

/// A resource that the user named. Without a kind, `lookup` has to find it.
#[derive(Clone)]
pub struct Given {
    pub kind: Option<&'static Kind>,
    pub named: Named,
}

pub fn resource(text: &str) -> Result<Given, String> {
    let text = text.trim();
    match catalog::identify(text) {
        Some((kind, id)) => Ok(Given { kind: Some(kind), named: named(text, id)? }),
        None if text.is_empty() || text.starts_with("arn:") || text.len() > LONGEST_PATTERN => {
            Err("give the id, ARN or name of a resource of a kind that `teardown kinds` lists".to_owned())
        }
        None => Ok(Given { kind: None, named: Named::plain(text) }),
    }
}

/// For a role that only one kind has.
fn of_role(text: &str, role: Role) -> Result<Named, String> {
    let is_wanted = |given: &Given| given.kind.is_some_and(|kind| kind.role == role && kind.has_id(&given.named.id));
    resource(text).ok().filter(is_wanted).map(|given| given.named).ok_or_else(|| {
        let prefix = catalog::all().find(|kind| kind.role == role).and_then(|kind| kind.prefix);
        format!("give an id such as {}0123456789abcdef0", prefix.unwrap_or_default())
    })
}

pub fn vpc(text: &str) -> Result<Named, String> {
    of_role(text, Role::Vpc)
}

pub fn security_group(text: &str) -> Result<Named, String> {
    of_role(text, Role::Group)
}

pub fn region(text: &str) -> Result<String, String> {
    let text = text.trim();
    let stem = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if stem != text && ["east", "west", "north", "south", "central"].iter().any(|end| stem.ends_with(end)) {
        return Err(format!("did you mean {stem}-{}?", &text[stem.len()..]));
    }
    let plausible = text.contains('-')
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    plausible.then(|| text.to_owned()).ok_or_else(|| "give a region such as us-west-2".to_owned())
}

pub fn region_or_glob(text: &str) -> Result<String, String> {
    if !crate::model::regions::is_glob(text) {
        return region(text);
    }
    globset::Glob::new(text.trim()).map(|glob| glob.glob().to_owned()).map_err(|error| error.kind().to_string())
}

pub fn account(text: &str) -> Result<String, String> {
    let text = text.trim();
    (text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| text.to_owned())
        .ok_or_else(|| "an account id has 12 digits".to_owned())
}

pub fn role_arn(text: &str) -> Result<String, String> {
    let is_role =
        Arn::parse(text.trim()).is_some_and(|arn| arn.resource_type() == IAM_ROLE && account(arn.account).is_ok());
    is_role
        .then(|| text.trim().to_owned())
        .ok_or_else(|| "a role's ARN reads arn:aws:iam::ACCOUNT:role/NAME".to_owned())
}

pub fn session_name(text: &str) -> Result<String, String> {
    let valid = (2..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+=,.@_-".contains(&byte));
    valid.then(|| text.to_owned()).ok_or_else(|| "use 2 to 64 letters, digits and characters of +=,.@_-".to_owned())
}

pub fn duration(text: &str) -> Result<Duration, String> {
    // To the parser, a capital M is a month.
    if text.trim().ends_with('M') {
        return Err("write m for minutes, or days".to_owned());
    }
    let duration = humantime::parse_duration(text.trim())
        .map_err(|error| format!("{error}; write it as in 90s, 30m, 6h or 2d"))?;
    (duration <= LONGEST_DURATION).then_some(duration).ok_or_else(|| "give less than 100 years".to_owned())
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).ok_or_else(|| "give more than zero".to_owned())
}

/// An empty value is most often an unset variable, and would match what it was not meant to.
pub fn pair(text: &str) -> Result<(String, String), String> {
    match key_or_pair(text)? {
        (key, Some(value)) if !value.is_empty() => Ok((key, value)),
        _ => Err("write KEY=VALUE, with neither empty".to_owned()),
    }
}

pub fn word(text: &str) -> Result<String, String> {
    (!text.trim().is_empty())
        .then(|| text.to_owned())
        .ok_or_else(|| "it is empty; check the variable that it came from".to_owned())
}

/// All that one exclusion may have meant.
#[derive(Clone)]
pub struct Meanings<T>(pub Vec<T>);

pub fn all_meanings<T>(exclusions: Vec<Meanings<T>>) -> Vec<T> {
    exclusions.into_iter().flat_map(|meanings| meanings.0).collect()
}

pub fn excluded_globs(text: &str) -> Result<Meanings<GlobMatcher>, String> {
    // The wrong case would leave in the cluster that was meant.
    exclusions::patterns(text).into_iter().map(|part| glob_in(part, true)).collect::<Result<_, _>>().map(Meanings)
}

pub fn excluded_tags(text: &str) -> Result<Meanings<(String, Option<String>)>, String> {
    key_or_pair(text).map(|_| Meanings(exclusions::tags(text)))
}

fn key_or_pair(text: &str) -> Result<(String, Option<String>), String> {
    let (key, value) = text.split_once('=').map_or((text, None), |(key, value)| (key, Some(value.trim().to_owned())));
    (!key.trim().is_empty()).then(|| (key.trim().to_owned(), value)).ok_or_else(|| "the key is empty".to_owned())
}

pub fn glob(text: &str) -> Result<GlobMatcher, String> {
    glob_in(text, false)
}

fn glob_in(text: &str, any_case: bool) -> Result<GlobMatcher, String> {
    if text.trim().is_empty() {
        return Err("the pattern is empty".to_owned());
    }
    if text.len() > LONGEST_PATTERN {
        return Err(format!("a pattern has at most {LONGEST_PATTERN} characters"));
    }
    // Deep nesting would overflow what compiles it.
    if text.matches('{').count() > 16 {
        return Err("a pattern has at most 16 pairs of braces".to_owned());
    }
    GlobBuilder::new(text.trim())
        .case_insensitive(any_case)
        .build()
        .map(|glob| glob.compile_matcher())
        .map_err(|error| error.kind().to_string())
}

pub fn kind_or_service(text: &str) -> Result<String, String> {
    let word = match text.trim().to_lowercase().as_str() {
        "elbv2" | "elasticloadbalancing" => "elb".to_owned(),
        "elasticfilesystem" => "efs".to_owned(),
        "tag" => "tagging".to_owned(),
        word => word.to_owned(),
    };
    let known = || catalog::all().flat_map(|kind| [kind.service, kind.name]);
    if known().any(|known| known == word) {
        return Ok(word);
    }
    let nearest = known().min_by_key(|known| strsim::damerau_levenshtein(known, &word)).unwrap_or_default();
    Err(format!("no such kind or service; did you mean {nearest}? `teardown kinds` lists them"))
}

/// It becomes part of a URL or a field selector.
pub fn object_name(text: &str) -> Result<String, String> {
    let is_part = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
    let valid = text.starts_with(char::is_alphanumeric) && text.len() <= 253 && text.bytes().all(is_part);
    valid
        .then(|| text.to_owned())
        .ok_or_else(|| "a Kubernetes name has lower-case letters, digits, dots and dashes".to_owned())
}

/// A user or host, which ssh must not take for an option, nor a shell for anything else.
pub fn ssh_word(text: &str) -> Result<String, String> {
    let valid = !text.is_empty()
        && !text.starts_with('-')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    valid
        .then(|| text.to_owned())
        .ok_or_else(|| "use letters, digits, dots, dashes and underscores, with no dash first".to_owned())
}

pub fn jump(text: &str) -> Result<Jump, String> {
    let (user, rest) = text.split_once('@').map_or((None, text), |(user, rest)| (Some(user), rest));
    let (host, port) = rest.split_once(':').unwrap_or((rest, "22"));
    Ok(Jump {
        user: user.map(ssh_word).transpose()?,
        host: ssh_word(host)?,
        port: port.parse().map_err(|_| "the port is not a number")?,
    })
}
