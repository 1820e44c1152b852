//! What a stack's template retains.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Template {
    resources: BTreeMap<String, Member>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Member {
    deletion_policy: Option<Policy>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Policy {
    Word(String),
    Computed(IgnoredAny),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retention {
    No,
    /// A condition or parameter decides.
    Maybe,
    Yes,
}

/// By logical id, for each member that has a `DeletionPolicy`. None if the text is no template. JSON is YAML too.
pub fn policies(text: &str) -> Option<BTreeMap<String, Retention>> {
    // CloudFormation accepts a key twice.
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let template: Template = serde_saphyr::from_str_with_options(text, options).ok()?;
    let retention = |policy: Policy| match policy {
        Policy::Word(word) if word == "Delete" || word == "Snapshot" => Retention::No,
        Policy::Word(word) if word == "Retain" || word == "RetainExceptOnCreate" => Retention::Yes,
        _ => Retention::Maybe,
    };
    Some(
        template
            .resources
            .into_iter()
            .filter_map(|(id, member)| Some((id, retention(member.deletion_policy?))))
            .collect(),
    )
}

#[test]
fn both_spellings_are_read_and_a_computed_policy_may_retain() {
    let yaml = "Resources:\n  A:\n    DeletionPolicy: Retain\n    Properties: {Name: !Sub '${X}-a'}\n  B:\n    DeletionPolicy: Delete\n  C:\n    DeletionPolicy: !If [Prod, Retain, Delete]\n  D:\n    Type: T\n    Properties: {A: 1, A: 2}\n";
    let json = "{\n\t\"Resources\": {\"A\": {\"DeletionPolicy\": \"RetainExceptOnCreate\"}, \"B\": {\"DeletionPolicy\": \"Snapshot\"}, \"C\": {\"DeletionPolicy\": {\"Ref\": \"P\"}}, \"D\": {}}}";
    let expected =
        [("A", Retention::Yes), ("B", Retention::No), ("C", Retention::Maybe)].map(|(id, it)| (id.to_owned(), it));
    assert_eq!([yaml, json].map(policies), [(); 2].map(|()| Some(expected.clone().into())));
    assert_eq!(policies(""), None);
}
