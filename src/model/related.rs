//! What is neither ours nor a plain stranger's: unproven, never deleted by default, and always named.

use std::rc::Rc;

use super::resource::Resource;

/// How the cluster, or something tied to it, depends on a resource. Each names the other in words, since that
/// may be gone by the time of the report.
#[derive(Clone, Debug, PartialEq)]
pub enum Tie {
    UsedBy(String),
    /// It bears the cluster's `shared` mark.
    Lent,
    /// A VPC or stack, by something in it.
    Holds(String),
    Trusts(String),
    LeadsTo(String),
}

/// Where it has the cluster's name.
#[derive(Clone, Debug, PartialEq)]
pub enum Naming {
    Name(String),
    Parameter { key: String, value: String },
    Tag { key: String, value: String },
}

#[derive(Clone, Debug)]
pub struct Related {
    pub resource: Rc<Resource>,
    pub tie: Option<Tie>,
    pub naming: Option<Naming>,
    /// What it stands for.
    pub contents: Vec<Rc<Resource>>,
    /// Those of the contents that bear the name, and that its delete would leave behind.
    pub companions: Vec<String>,
    pub other_user: Option<Rc<Resource>>,
    /// It or its contents are lent, kept or perhaps a namesake's, or are of no kind that can be deleted.
    pub must_stay: bool,
    /// It holds data that the run's flags do not let go.
    pub keeps_data: bool,
}

impl Related {
    pub fn monthly_usd(&self) -> f64 {
        self.contents.iter().fold(self.resource.monthly_usd, |sum, it| sum + it.monthly_usd)
    }

    pub fn has_both_signs(&self) -> bool {
        self.tie.is_some() && self.naming.is_some()
    }

    /// Whether a hint may name it in a command that deletes.
    pub fn may_be_suggested(&self) -> bool {
        !self.must_stay && self.other_user.is_none() && self.has_both_signs()
    }
}

/// Something that is still in the way of the cluster's own tool, after its controllers' leftovers have gone.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub resource: Rc<Resource>,
    /// The subnet or group.
    pub held: Rc<Resource>,
    /// The cluster whose mark it bears.
    pub cluster: Option<String>,
    /// It is the cluster's own, or named for it, so the tool that made the cluster is likely to remove it.
    pub is_own: bool,
}

pub fn words_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `name` has `part` with no letter or digit on either side.
pub fn has_whole_words(name: &str, part: &str) -> bool {
    let mut starts = name.char_indices().map(|(at, _)| at).filter(|&at| name[at..].starts_with(part));
    starts.any(|at| {
        !name[..at].ends_with(char::is_alphanumeric) && !name[at + part.len()..].starts_with(char::is_alphanumeric)
    })
}
