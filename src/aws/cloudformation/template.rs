//! What a stack's template retains.

use std::collections::{BTreeMap, BTreeSet};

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

/// The logical ids of what is or may be retained. None if the text is no template. JSON is YAML too.
pub fn retained(text: &str) -> Option<BTreeSet<String>> {
    // CloudFormation accepts a key twice.
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let template: Template = serde_saphyr::from_str_with_options(text, options).ok()?;
    let may_retain = |policy: &Policy| !matches!(policy, Policy::Word(word) if word == "Delete" || word == "Snapshot");
    Some(
        template
            .resources
            .into_iter()
            .filter(|(_, member)| member.deletion_policy.as_ref().is_some_and(may_retain))
            .map(|(id, _)| id)
            .collect(),
    )
}

#[test]
fn both_spellings_are_read_and_a_computed_policy_may_retain() {
    let yaml = "Resources:\n  A:\n    DeletionPolicy: Retain\n    Properties: {Name: !Sub '${X}-a'}\n  B:\n    DeletionPolicy: Delete\n  C:\n    DeletionPolicy: !If [Prod, Retain, Delete]\n  D:\n    Type: T\n    Properties: {A: 1, A: 2}\n";
    let json = "{\n\t\"Resources\": {\"A\": {\"DeletionPolicy\": \"RetainExceptOnCreate\"}, \"C\": {\"DeletionPolicy\": {\"Ref\": \"P\"}}, \"D\": {}}}";
    assert_eq!([yaml, json].map(retained), [(); 2].map(|()| Some(["A".to_owned(), "C".to_owned()].into())));
    assert_eq!(retained(""), None);
}
