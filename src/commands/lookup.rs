//! Finds the resource that a name means, so that `resource` and `explain` accept whatever a report prints.

use futures::future::{join_all, try_join_all};

use super::context::Context;
use super::region::Region;
use crate::aws::catalog;
use crate::aws::cloudformation::stack;
use crate::engine::cloud::{Cloud, Query, Search};
use crate::input::parse::{Given, Named};
use crate::model::error::{Cause, Error, Exit};
use crate::model::failure::Result as Read;
use crate::model::kind::{Found, Kind};
use crate::model::outcome::Place;
use crate::model::relation::Relation;
use crate::model::resource::Resource;

pub struct Resolved {
    pub kind: &'static Kind,
    pub named: Named,
    /// The ARN of its stack, if only that stack's list of members shows it.
    pub stack: Option<String>,
}

/// An id or ARN needs no call. A name must mean exactly one resource.
pub async fn resolve(context: &Context, place: &mut Place, given: Vec<Given>) -> Result<Vec<Resolved>, Error> {
    let words: Vec<&str> = given.iter().filter(|it| it.kind.is_none()).map(|it| it.named.id.as_str()).collect();
    let mut listed = Vec::new();
    if !words.is_empty() {
        let _display = context.display(false, "looking up the name");
        let (region, skipped) = (Region::open(context, place).await?, context.options.skipped());
        let kinds = catalog::all()
            .filter(|kind| !skipped.contains(kind.name) && words.iter().any(|word| may_be_called(kind, word)));
        let lists = join_all(kinds.map(async |kind| (kind, list(&*region.cloud, kind).await)));
        listed = context.limits.bound(lists).await.map_err(|cut| cut.error(Exit::Failed))?;
    }
    let resolve = |Given { kind, named }: Given| match kind {
        Some(kind) => Ok(Resolved { kind, named, stack: None }),
        None => pick(&named.id, &listed),
    };
    given.into_iter().map(resolve).collect()
}

fn is_file_system_id(word: &str) -> bool {
    word.strip_prefix("fs-").is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Reports write a stack's member of a type that teardown has no kind for as `Lambda::Function/NAME`.
fn is_member_id(word: &str) -> bool {
    word.split_once('/').is_some_and(|(stack_type, _)| stack_type.contains("::"))
}

/// Only the kinds that are listed in full are looked up by name. Reports give the others by id.
fn may_be_called(kind: &Kind, word: &str) -> bool {
    if is_file_system_id(word) {
        return kind.arn_type.ends_with(":file-system");
    }
    if kind.found == Found::Searched {
        return is_member_id(word);
    }
    matches!(kind.found, Found::Listed | Found::OneByOne | Found::BySearch | Found::Under(_))
}

async fn list(cloud: &dyn Cloud, kind: &'static Kind) -> Read<Vec<Resource>> {
    if kind.found == Found::Searched {
        return members_of_all_stacks(cloud, kind).await;
    }
    let mut query = Query::All(Search::default());
    if let Found::Under(parent) = kind.found {
        query = Query::Under(cloud.list(parent, &query).await?.resources.into_iter().map(|it| it.id).collect());
    }
    Ok(cloud.list(kind, &query).await?.resources)
}

/// Each comes with a link to its stack.
async fn members_of_all_stacks(cloud: &dyn Cloud, kind: &'static Kind) -> Read<Vec<Resource>> {
    let stacks = cloud.list(&stack::KIND, &Query::All(Search::default())).await?.resources;
    let inspected = try_join_all(stacks.iter().map(|stack| cloud.inspect(stack))).await?;
    let mut members = Vec::new();
    for (stack, found) in stacks.iter().zip(inspected) {
        for mut member in found.into_iter().filter(|it| it.kind == kind) {
            member.link(Relation::MemberOf, stack.kind, Some(&stack.id));
            members.push(member);
        }
    }
    Ok(members)
}

fn pick(word: &str, listed: &[(&'static Kind, Read<Vec<Resource>>)]) -> Result<Resolved, Error> {
    let lists = || listed.iter().filter(|(kind, _)| may_be_called(kind, word));
    let all = lists().flat_map(|(_, list)| list.iter().flatten());
    let found: Vec<&Resource> = all
        .filter(|it| {
            it.id == word || it.label() == Some(word) || it.id.ends_with(&format!("/{word}")) && is_file_system_id(word)
        })
        .collect();
    let is_an_id = |it: &Resource| it.id == word || is_file_system_id(word);
    let unread = lists()
        .find_map(|(kind, list)| Some(Error::new(Exit::Failed, Cause::List(kind, list.as_ref().err()?.clone()))));
    match (&found[..], unread) {
        ([only], unread) if unread.is_none() || is_an_id(only) => {
            let stack = only.links_out(Relation::MemberOf).next().filter(|_| only.kind.found == Found::Searched);
            Ok(Resolved { kind: only.kind, named: Named::plain(&only.id), stack: stack.map(|link| link.other.clone()) })
        }
        // A list that failed may hold another resource of this name.
        (_, Some(error)) => Err(error),
        ([], None) => {
            match lists().find(|(kind, _)| is_file_system_id(word) || (kind.is_record() && is_record_id(word))) {
                Some((kind, _)) => Ok(Resolved { kind, named: Named::plain(word), stack: None }),
                None => Err(Error::refused(
                    "NotFound",
                    format!("{word} is not the id, ARN or name of any resource here that teardown can delete"),
                    "check the region, or give the ARN; `teardown kinds` lists the kinds",
                )),
            }
        }
        (several, None) => {
            let ids: Vec<&str> = several.iter().map(|it| it.id.as_str()).collect();
            Err(Error::refused(
                "Ambiguous",
                format!("{} resources are called {word}: {}", ids.len(), ids.join(", ")),
                "give one of those ids",
            ))
        }
    }
}

/// `ZONE/NAME/TYPE`, with a set identifier after it if the record has one.
fn is_record_id(word: &str) -> bool {
    let is_capitals =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    matches!(word.split('/').collect::<Vec<_>>()[..], [zone, _, record_type, ..] if is_capitals(zone) && is_capitals(record_type))
}
