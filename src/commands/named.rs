//! The commands that are given ids: `vpc`, `security-group` and `resource`.

use super::context::Context;
use super::lookup::{self, Resolved};
use super::remove::{Extras, remove};
use crate::aws::ec2::{security_group, vpc};
use crate::input::parse::{Given, Named};
use crate::model::error::Error;
use crate::model::kind::Kind;
use crate::model::outcome::Place;
use crate::model::target::{Reach, Scope, Target};
use crate::report::Report;
use crate::rules::guards::Guards;

pub async fn vpc(context: &mut Context, named: Named, guards: Guards) -> Result<Report, Error> {
    let place = context.options.place("vpc", format!("VPC {}", named.id), [&named])?;
    let target = context.target(Reach::given(Scope::Vpc, vec![(&vpc::KIND, named.id)]));
    Ok(remove(context, place, target, Extras { guards, ..Extras::default() }).await.into())
}

pub async fn security_group(
    context: &mut Context,
    group: Named,
    cluster: Option<Named>,
    vpcs: Vec<Named>,
    guards: Guards,
) -> Result<Report, Error> {
    let place = context.options.place(
        "security-group",
        format!("security group {}", group.id),
        cluster.iter().chain([&group]),
    )?;
    let place = Place { cluster: cluster.map(|named| named.id), ..place };
    let reach = Reach::given(Scope::SecurityGroup, vec![(&security_group::KIND, group.id)]);
    let target = context.target(Reach { names: place.cluster.iter().cloned().collect(), ..reach });
    let target = Target { vpcs: vpcs.into_iter().map(|named| named.id).collect(), ..target };
    Ok(remove(context, place, target, Extras { guards, ..Extras::default() }).await.into())
}

pub async fn resources(
    context: &mut Context,
    given: Vec<Given>,
    with_plumbing: bool,
    guards: Guards,
) -> Result<Report, Error> {
    let mut place = context.options.place("resource", String::new(), given.iter().map(|given| &given.named))?;
    let resolved = lookup::resolve(context, &mut place, given).await;
    let given = match resolved.and_then(|all| all.into_iter().map(deletable).collect::<Result<Vec<_>, _>>()) {
        Ok(given) => given,
        Err(error) => return Ok(Report::of_run(&place, &error.into(), String::new())),
    };
    place.subject = match given.as_slice() {
        [(kind, named)] => format!("{} {}", kind.name, named.id),
        several => format!("the set of {} resources", several.len()),
    };
    let scope = if with_plumbing { Scope::ResourcesWithPlumbing } else { Scope::Resources };
    let target = context.target(Reach::given(scope, given.into_iter().map(|(kind, named)| (kind, named.id)).collect()));
    Ok(remove(context, place, target, Extras { guards, ..Extras::default() }).await.into())
}

fn deletable(Resolved { kind, named, stack }: Resolved) -> Result<(&'static Kind, Named), Error> {
    let Some(stack) = stack else { return Ok((kind, named)) };
    Err(Error::refused(
        "Usage",
        format!("teardown deletes {} only with its stack, {stack}", named.id),
        "give that stack's ARN to delete the stack with all its members",
    ))
}
