//! One sweep, as a new process runs it with `--yes`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;

use super::cloud::Client;
use super::world::World;
use super::{Unwatched, lags};
use crate::engine::notices::{Due, Notifier, Outbox};
use crate::engine::survey::Account;
use crate::engine::sweep::{CiService, Mode, Sweeper, Swept};
use crate::model::error::Error;
use crate::model::notice::Notice;
use crate::model::target::Target;
use crate::rules::expiry::{CiRun, Policy};
use crate::runtime::limits::{Interrupt, Limits};

struct NoCi;

#[async_trait(?Send)]
impl CiService for NoCi {
    async fn has_finished(&self, _: &CiRun) -> Result<Option<bool>, String> {
        Ok(Some(true))
    }
}

#[derive(Default)]
pub struct Inbox {
    pub is_down: Cell<bool>,
    pub received: RefCell<Vec<Notice>>,
}

#[async_trait(?Send)]
impl Notifier for Inbox {
    async fn deliver(&self, notice: &Notice) -> Result<(), String> {
        if self.is_down.get() {
            return Err("down".to_owned());
        }
        self.received.borrow_mut().push(notice.clone());
        Ok(())
    }
}

pub async fn once(world: &Rc<World>, policy: &Policy, template: &Target, inbox: &Inbox) -> (Vec<Swept>, Vec<Error>) {
    sweep(world, policy, template, inbox, Mode::Remove(&Unwatched)).await
}

pub async fn sweep(
    world: &Rc<World>,
    policy: &Policy,
    template: &Target,
    inbox: &Inbox,
    mode: Mode<'_>,
) -> (Vec<Swept>, Vec<Error>) {
    let limits = Limits::new(Duration::from_secs(3600), Interrupt::default());
    let account = Account {
        id: String::new(),
        caller: None,
        clouds: vec![("here".to_owned(), Rc::new(Client::new(world)))],
        home: "here".to_owned(),
        excluded_regions: Default::default(),
        cache: Rc::default(),
        access: Vec::new(),
    };
    let regions = account.survey(&[].into(), &[]).await;
    let (region, mut errors) = (&regions[0], regions[0].errors(""));
    let (settle, creation_lag) = lags(world);
    let sweeper = Sweeper { policy, ci: &NoCi, template, settle, creation_lag };
    let mut selected = sweeper.select(&regions).await.0.remove(0);
    errors.extend(sweeper.preview(&account, region, &mut selected).await);
    let mut outbox = Outbox::default();
    let due = selected.iter_mut().map(|swept| Due { account: &account, region, swept }).collect();
    outbox.warn(policy, due, inbox).await;
    errors.extend(outbox.errors);
    errors.extend(sweeper.remove(&account, region, &mut selected, mode, &limits).await);
    (selected, errors)
}
