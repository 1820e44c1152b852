//! What every command works with: its options, its limits and the way to AWS.

use std::cell::RefCell;
use std::time::Duration;

use jiff::Timestamp;

use tokio::time::Instant;

use crate::aws::Session;
use crate::input::options::Options;
use crate::input::parse::LONGEST_DURATION;
use crate::model::error::{Cause, Cut, Error, Exit};
use crate::model::failure::Class;
use crate::model::outcome::Place;
use crate::model::regions;
use crate::model::target::{Reach, Target};
use crate::report::page::Layout;
use crate::report::progress::Display;
use crate::runtime::limits::{Interrupt, Limits};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Context {
    pub options: Options,
    pub limits: Limits,
    pub started: Instant,
    /// For the record. A prompt does not move it.
    pub began: Timestamp,
    pub caller: RefCell<Option<String>>,
}

impl Context {
    pub fn new(options: Options, interrupt: Interrupt) -> Self {
        Self {
            limits: Limits::new(options.timeout.unwrap_or(DEFAULT_TIMEOUT), interrupt),
            started: Instant::now(),
            began: Timestamp::now(),
            caller: RefCell::default(),
            options,
        }
    }

    /// The time that a person takes to answer is not the run's.
    pub fn restart_clock(&mut self) {
        *self = Self {
            began: self.began,
            caller: self.caller.clone(),
            ..Self::new(self.options.clone(), self.limits.interrupt.clone())
        };
    }

    /// Runs work that never ends by itself: until a signal, or for `--timeout` if that was given.
    pub async fn serve(&self, work: impl Future<Output = ()>) -> Exit {
        let limits = Limits::new(self.options.timeout.unwrap_or(LONGEST_DURATION), self.limits.interrupt.clone());
        match limits.bound(work).await {
            Err(Cut::Signal(code)) => Exit::Interrupted(code),
            _ if self.options.dry_run => Exit::DryRun,
            _ => Exit::Clean,
        }
    }

    pub fn layout(&self) -> Layout {
        Layout {
            verbose: self.options.verbose,
            width: console::Term::stdout().size_checked().map(|(_, columns)| columns.into()),
        }
    }

    pub fn display(&self, shared: bool, doing: &str) -> Display {
        Display::start(!self.options.quiet && !self.options.verbose && !self.options.is_one_of_several, shared, doing)
    }

    pub fn target(&self, reach: Reach) -> Target {
        Target {
            data: self.options.data,
            disable_protection: self.options.disable_protection,
            skipped: self.options.skipped(),
            snapshots_volumes: self.options.snapshot_volumes,
            excluded_regions: self.options.exclusion(),
            ..Target::new(reach)
        }
    }

    /// For a command that works in one account: that of `--role-arn`, if it is given.
    pub async fn connect(&self, place: &mut Place) -> Result<Session, Error> {
        match &self.options.role_arns[..] {
            [] => self.connect_as(place, None).await,
            [role] => self.connect_as(place, Some(role)).await,
            _ => Err(Error::usage("this command works in one account", "give --role-arn once")),
        }
    }

    pub async fn assume(&self, base: &Session, role: &str) -> Result<Session, Error> {
        let assumed = base.assume(role, self.options.external_id.as_deref(), self.options.session_name()).await;
        assumed.map_err(|failure| Error::new(Exit::Failed, Cause::Role(role.to_owned(), failure)))
    }

    /// A mistyped exclusion would leave in the region that was meant.
    pub async fn check_regions(&self, session: &Session) -> Result<(), Error> {
        let excluded = &self.options.excluded_regions;
        if excluded.iter().all(|word| word == "*" || self.options.regions.contains(word)) {
            return Ok(());
        }
        let known = session.all_regions().await?;
        let is_idle = |word: &&String| !known.iter().any(|region| regions::matches(word, region));
        let Some(region) = excluded.iter().find(is_idle) else { return Ok(()) };
        let nearest =
            known.iter().min_by_key(|known| strsim::damerau_levenshtein(known, region)).cloned().unwrap_or_default();
        Err(Error::usage(
            format!("--exclude-region names {region}, which is no region"),
            format!("did you mean {nearest}?"),
        ))
    }

    /// Checks the account, and fills in the place.
    pub async fn connect_as(&self, place: &mut Place, role: Option<&str>) -> Result<Session, Error> {
        let connecting = async {
            let session = Session::configure(self.options.profile.as_deref(), place.region.as_deref()).await?;
            place.region = Some(session.home_region().to_owned());
            let session = match session.identify().await {
                Err(failure) if matches!(failure.class, Class::Credentials | Class::Transient) => {
                    return Err(session.profile_error(self.options.profile.as_deref()).await.unwrap_or(failure.into()));
                }
                identified => identified?,
            };
            match role {
                Some(role) => self.assume(&session, role).await,
                None => Ok(session),
            }
        };
        let session = self.limits.bound(connecting).await.map_err(|cut| cut.error(Exit::Failed))??;
        self.caller.replace(Some(session.account.caller_arn.clone()));
        let expected = place.account.replace(session.account.id.clone());
        match expected.iter().chain(&self.options.account).find(|expected| **expected != session.account.id) {
            Some(expected) => {
                let message = format!("the credentials are for account {}, not {expected}", session.account.id);
                Err(Error::own(Exit::Failed, "WrongAccount", message, "switch credentials, or pass --profile"))
            }
            None => Ok(session),
        }
    }
}
