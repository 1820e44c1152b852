//! `teardown cluster` and `teardown verify`.

use std::path::PathBuf;

use super::context::Context;
use super::inside::{self, Inside};
use super::remove::{Extras, remove};
use super::{confirm, sitting};
use crate::aws::catalog;
use crate::input::parse::Named;
use crate::input::saved_plan::SavedPlan;
use crate::model::error::Error;
use crate::model::outcome::Place;
use crate::model::resource::Tags;
use crate::model::target::{Reach, Scope, Target};
use crate::report::{self, Report};
use crate::rules::guards::Guards;
use crate::runtime::files;

/// Which cluster is meant.
#[derive(Default)]
pub struct Which {
    pub names: Vec<Named>,
    pub vpcs: Vec<Named>,
    pub also_tagged: Vec<(String, String)>,
}

impl Which {
    pub(super) fn resolve(&self, context: &Context, command: &'static str) -> Result<(Place, Target), Error> {
        let also_tagged: Tags = self.also_tagged.iter().cloned().collect();
        if let Some((key, _)) = self.also_tagged.iter().find(|(key, value)| also_tagged.get(key) != Some(value)) {
            return Err(Error::usage(
                format!("--also-tagged gives {key} two values, and nothing has both"),
                "give each key once",
            ));
        }
        let names: Vec<String> = self.names.iter().map(|named| named.id.clone()).collect();
        let place = context.options.place(
            command,
            format!("cluster {}", names.join(" + ")),
            self.names.iter().chain(&self.vpcs),
        )?;
        let place = Place { cluster: names.first().cloned(), ..place };
        let target = context.target(Reach { also_tagged, ..Reach::cluster(names) });
        Ok((place, Target { vpcs: self.vpcs.iter().map(|named| named.id.clone()).collect(), ..target }))
    }
}

pub struct Request {
    pub which: Which,
    pub controller_leftovers: bool,
    pub with_related: bool,
    pub strict: bool,
    pub save_plan: Option<PathBuf>,
    pub plan: Option<PathBuf>,
    pub guards: Guards,
    pub inside: inside::Request,
}

pub async fn cluster(context: &mut Context, request: Request) -> Result<Report, Error> {
    let within = request.plan.as_deref().map(SavedPlan::open).transpose()?;
    within.iter().for_each(|plan| plan.narrow(&mut context.options));
    let (mut place, mut target) = request.which.resolve(context, "cluster")?;
    for (kind, id) in request.which.names.iter().filter_map(|named| catalog::identify(&named.id)) {
        if id
            .rsplit('-')
            .next()
            .is_some_and(|digits| digits.len() >= 8 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
        {
            report::print_warning(&format!(
                "{id} is taken as a cluster's name; for the {} itself, start with `teardown explain {id}`",
                kind.name
            ));
        }
    }
    if request.controller_leftovers {
        place.subject.insert_str(0, "the controller-made part of ");
        target.reach.scope = Scope::ControllerLeftovers;
    }
    target.reach.with_related = request.with_related;
    target.is_strict = request.strict;
    request.save_plan.iter().try_for_each(|path| files::check_writable(path))?;
    context.options.dry_run |= request.save_plan.is_some() && !context.options.yes;
    let extras = Extras {
        verifies: false,
        guards: request.guards.clone(),
        offered: None,
        within,
        save_to: request.save_plan,
        inside: Inside::open(request.inside).await?,
    };
    let (options, is_bounded) = (&context.options, extras.within.is_some());
    let goes_on = confirm::can_ask() && !(options.yes || options.dry_run || is_bounded) && target.scope().is_whole();
    let first = remove(context, place, target, extras).await;
    Ok(if goes_on { sitting::finish(context, first, &request.guards).await } else { first.into() })
}

pub async fn verify(context: &mut Context, which: Which, is_strict: bool) -> Result<Report, Error> {
    let (place, target) = which.resolve(context, "verify")?;
    Ok(remove(context, place, Target { is_strict, ..target }, Extras { verifies: true, ..Extras::default() })
        .await
        .into())
}
