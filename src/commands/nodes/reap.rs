//! `teardown nodes reap`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use kube::api::ListParams;

use super::Machines;
use crate::aws::ec2::instance;
use crate::commands::context::Context;
use crate::commands::region::Region;
use crate::input::options::Options;
use crate::input::parse;
use crate::input::values::Cap;
use crate::kube::reap::{Reaper, Terminator};
use crate::kube::{Kube, NODES};
use crate::model::error::{Error, Exit};
use crate::model::failure::Failure;
use crate::model::kubernetes::News;
use crate::model::node::Node;
use crate::model::outcome::{Outcome, Place, Summary};
use crate::model::target::{Reach, Scope};
use crate::report::errors::ErrorEntry;
use crate::report::kubernetes::{self, Finding};
use crate::report::progress::Display;
use crate::report::{Report, reasons};

const TERMINATION_LIMIT: Duration = Duration::from_secs(10 * 60);

pub struct Request {
    pub selector: String,
    pub cap: Cap,
    pub drain_timeout: Duration,
    pub machines: Machines,
}

pub async fn run(context: &Context, kube: &Kube, request: Request) -> Result<Report, Error> {
    let machines = request.machines.connect(kube).await?;
    // A bad selector or a missing right is told at once, and not retried for ever.
    let check = context.limits.bound(kube.list::<Node>(NODES, &ListParams::default().labels(&request.selector))).await;
    if let Err(error) = check.map_err(Error::from).and_then(|listed| Ok(listed?)) {
        return Ok(kubernetes::report("nodes reap", None, Err(error)));
    }
    let record = RefCell::new(BTreeMap::new());
    let tell = |news: News| {
        kubernetes::log(&news);
        if let News::Tried { node, result } = news {
            record.borrow_mut().insert(node.to_owned(), result);
        }
    };
    let reaper = Reaper {
        kube,
        machines: &machines,
        machine_namespace: &request.machines.namespace,
        terminator: context,
        selector: &request.selector,
        cap: request.cap,
        drain_timeout: request.drain_timeout,
        dry_run: context.options.dry_run,
        tell: &tell,
    };
    tracing::info!("watching for terminating nodes");
    let exit = context.serve(reaper.run()).await;
    let record = record.take();
    let exit = if record.values().any(Result::is_err) { exit.max(Exit::Incomplete) } else { exit };
    Ok(kubernetes::report("nodes reap", Some(&Finding::reap(&record)), Ok(exit)))
}

/// Through the engine, so that keep and protection hold here too.
#[async_trait(?Send)]
impl Terminator for Context {
    async fn terminate(&self, zone: &str, id: &str) -> Result<(), Failure> {
        let in_zone = zone
            .split_inclusive(|letter: char| letter.is_ascii_digit())
            .next()
            .and_then(|region| parse::region(region).ok());
        let options =
            Options { timeout: Some(TERMINATION_LIMIT), settle: Some(Duration::ZERO), ..self.options.clone() };
        let context = Self::new(options, self.limits.interrupt.clone());
        let mut place = Place { region: in_zone.or(self.options.regions.first().cloned()), ..Place::default() };
        let terminating = async {
            let target = context.target(Reach::given(Scope::Resources, vec![(&instance::KIND, id.to_owned())]));
            let mut run = Region::open(&context, &mut place).await?.plan(&context, target, None).await?;
            Ok::<_, Summary>(
                run.execute(&context.limits, &Display::start(false, true, "terminating an instance")).await,
            )
        };
        let summary = terminating.await.unwrap_or_else(|summary| summary);
        let stays = summary
            .items
            .iter()
            .find(|item| item.resource.id == id && (item.outcome.is_left() || item.outcome == Outcome::Kept));
        let error = summary.errors.first().map(|error| ErrorEntry::from(error).to_string());
        match error.or(stays.map(|item| reasons::reason(item).unwrap_or_default())) {
            Some(cause) => Err(Failure::fatal("teardown", "InstanceStays", format!("{id}: {cause}"))),
            None => Ok(()),
        }
    }
}
