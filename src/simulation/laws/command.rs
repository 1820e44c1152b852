//! A random deleting command, with what its user means it to take.

use std::rc::Rc;
use std::time::Duration;

use globset::Glob;

use super::account::{Account, OWNED, PURPOSE, STAGE, hours_ago};
use super::oracle::Ids;
use super::relatives::Relatives;
use crate::engine::sweep::Mode;
use crate::model::consent::{Bounds, Roster};
use crate::model::error::Exit;
use crate::model::marks;
use crate::model::outcome::{Outcome, Summary};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::model::target::{DataPolicy, Reach, Scope, Target};
use crate::rules::expiry::Policy;
use crate::rules::guards::Guards;
use crate::runtime::limits::{Interrupt, Limits};
use crate::simulation::builder::Fate;
use crate::simulation::kinds::*;
use crate::simulation::layouts::NAME;
use crate::simulation::world::World;
use crate::simulation::{Approver, Unwatched, removal, sweep};

pub const TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Command {
    pub target: Target,
    pub guards: Guards,
    pub sweep: Option<Policy>,
    /// It waits for a person, or runs within a plan that was saved.
    pub pauses: bool,
    pub is_bounded: bool,
    /// Its report is to have `next` and `decisions`.
    pub is_advised: bool,
    pub namesake_abroad: bool,
    pub scope: Ids,
    /// A run may rightly leave some of the scope, for reasons that the oracle does not weigh.
    pub may_stop_short: bool,
    pub relatives: Relatives,
}

fn ours(account: &Account, test: impl Fn(&Resource) -> bool) -> Ids {
    account
        .b
        .things
        .values()
        .filter(|(it, fate)| *fate != Fate::Stays && test(it))
        .map(|(it, _)| it.id.clone())
        .collect()
}

/// These, with what AWS removes along with them.
fn with_parts(account: &Account, mut all: Ids) -> Ids {
    for (id, (resource, _)) in &account.b.things {
        for link in &resource.links {
            let (part, whole) = if link.inbound { (&link.other, id) } else { (id, &link.other) };
            if matches!(link.relation, Relation::DiesWith | Relation::MemberOf) && all.contains(whole) {
                all.insert(part.clone());
            }
        }
    }
    all
}

impl Command {
    pub fn random(account: &mut Account) -> Self {
        let mut command = Self {
            target: Target::cluster(vec![NAME.to_owned()]),
            guards: Guards::default(),
            sweep: None,
            pauses: account.chance(0.2),
            is_bounded: false,
            is_advised: false,
            namesake_abroad: account.chance(0.08),
            scope: ours(account, |it| !account.by_stage.contains(&it.id)),
            may_stop_short: false,
            relatives: Relatives::default(),
        };
        match account.rng.usize(..12) {
            0..3 => command.make_sweep(account),
            3 => command.name_a_resource(account),
            4 if account.owns_vpc => command.name_the_vpc(account),
            5 => command.name_the_group(account),
            6 => command.take_controller_leftovers(account),
            7 | 8 => command.add_relatives(account),
            _ => command.add_flags(account),
        }
        command.target.data =
            [None, Some(DataPolicy::Keep), Some(DataPolicy::Delete), Some(DataPolicy::Purge)][account.rng.usize(..4)];
        command.target.disable_protection = account.rng.bool();
        if command.namesake_abroad && command.target.reach.given.is_empty() {
            // What is global and has nothing but the mark is in truth the namesake's.
            let theirs = account.foreign(|b| b.add(&ROLE, None, OWNED));
            command.scope.remove(&theirs);
            command.may_stop_short = true;
        }
        command
    }

    fn add_flags(&mut self, account: &mut Account) {
        if !account.by_stage.is_empty() {
            self.target.reach.also_tagged.insert(STAGE.0.to_owned(), STAGE.1.to_owned());
            self.scope.extend(account.by_stage.clone());
            // What the tag claims in vain keeps its way out, too.
            self.may_stop_short = account.has_tenant;
        }
        if account.chance(0.08) {
            // A namesake in a VPC of its own, with a disk.
            account.foreign(|b| {
                let vpc = b.vpc(OWNED);
                let subnet = b.subnet(&vpc, OWNED);
                let (node, disk) = (b.instance(&subnet, &[], OWNED), b.add(&VOLUME, None, OWNED));
                b.plug(&disk, &node, false);
            });
            self.target.vpcs.insert(account.vpc.clone());
            self.may_stop_short = true;
        } else if account.chance(0.1) {
            let skipped = [&CONTROL_PLANE, &STACK, &BUCKET, &BALANCER, &SCALING, &ROLE][account.rng.usize(..6)];
            self.target.skipped.insert(skipped.name);
            self.may_stop_short = true;
        } else if !account.nodes.is_empty() && account.chance(0.25) {
            self.guards.required_tags.push((PURPOSE.0.to_owned(), PURPOSE.1.to_owned()));
        } else {
            self.is_bounded = self.pauses && account.rng.bool();
        }
    }

    fn add_relatives(&mut self, account: &mut Account) {
        self.relatives = Relatives::random(account);
        self.scope = ours(account, |it| !account.by_stage.contains(&it.id));
        if account.rng.bool() {
            self.target.reach.with_related = true;
        } else {
            self.scope.retain(|id| !self.relatives.unmarked.contains(id));
            // What is marked may be held by what is not, as a gateway's subnet is by its table.
            self.may_stop_short = self.relatives.unmarked.contains(&account.vpc);
        }
    }

    fn name_a_resource(&mut self, account: &mut Account) {
        let is_single =
            |it: &Resource| [&VOLUME, &BUCKET, &KEY, &INSTANCE, &BALANCER, &STACK, &PROFILE, &GROUP].contains(&it.kind);
        let id = account.pick(is_single).unwrap_or(account.group.clone());
        self.target.reach = Reach::given(Scope::Resources, vec![(account.b.things[&id].0.kind, id.clone())]);
        self.scope = with_parts(account, [id].into());
        self.may_stop_short = true;
    }

    fn name_the_vpc(&mut self, account: &mut Account) {
        self.target.reach = Reach::given(Scope::Vpc, vec![(&VPC, account.vpc.clone())]);
        // Its user asks for all that is in it, whoever made that.
        let inside = |it: &Resource| {
            it.vpc.as_ref() == Some(&account.vpc) || it.links.iter().any(|link| link.other == account.subnet)
        };
        let is_a_strangers =
            |it: &Resource, fate: &Fate| *fate == Fate::Stays && ([&GROUP, &INTERFACE].contains(&it.kind));
        let all = account.b.things.values().filter(|(it, fate)| inside(it) && !is_a_strangers(it, fate));
        self.scope = with_parts(account, all.map(|(it, _)| it.id.clone()).collect());
        self.scope.extend(ours(account, |it| [&NODE_GROUP, &PROVIDER].contains(&it.kind)));
        self.may_stop_short =
            account.has_tenant || !ours(account, |it| [&STACK, &TEMPLATE].contains(&it.kind)).is_empty();
        account.has_tenant = false;
    }

    fn name_the_group(&mut self, account: &mut Account) {
        let worn = account.b.interface(&account.subnet, &[&account.group], &[]);
        self.target.reach = Reach::given(Scope::SecurityGroup, vec![(&GROUP, account.group.clone())]);
        self.scope = [account.group.clone(), worn.clone()].into();
        account.follows.push((worn, account.group.clone()));
    }

    fn take_controller_leftovers(&mut self, account: &mut Account) {
        self.target.reach.scope = Scope::ControllerLeftovers;
        self.scope = with_parts(account, ours(account, |it| [&BALANCER, &TARGETS].contains(&it.kind)));
    }

    fn make_sweep(&mut self, account: &mut Account) {
        let glob = |text: &str| Glob::new(text).unwrap().compile_matcher();
        let mut policy = Policy {
            max_age: None,
            older_than: Duration::from_secs(6 * 3600),
            grace: Duration::ZERO,
            owner_keys: Vec::new(),
            tags: Vec::new(),
            matching: vec![glob(NAME)],
            excluded: Vec::new(),
            excluded_tags: Vec::new(),
            max_live: 25,
        };
        let is_live = !ours(account, |it| it.state == State::Running).is_empty();
        if !is_live {
            let (dated, undated) =
                (account.b.in_subnets(&ENDPOINT, &[&account.subnet], &[], OWNED), account.nodes.is_empty());
            account.b.edit(&dated).created = hours_ago(9).filter(|_| undated);
            self.scope.insert(dated);
        } else if account.rng.bool() {
            policy.tags.push((PURPOSE.0.to_owned(), PURPOSE.1.to_owned()));
        }
        let mut spares_all = self.namesake_abroad && !is_live;
        match account.rng.usize(..12) {
            0 => policy.excluded = vec![glob("prod"), glob(NAME)],
            1 => {
                account.b.tag(&account.group, "hold", "yes");
                policy.excluded_tags = vec![("hold".to_owned(), None)];
            }
            // The cluster is new, and one node is left from an earlier one of its name.
            2 if is_live && ours(account, |it| *it.kind == CONTROL_PLANE).is_empty() => {
                account.node();
                account.node();
                for node in &account.nodes[1..] {
                    account.b.edit(node).created = hours_ago(1);
                }
                account.b.tag(&account.nodes[0], marks::EXPIRES, "2020-01-01");
                spares_all = true;
            }
            _ => {}
        }
        if spares_all || !policy.excluded.is_empty() || !policy.excluded_tags.is_empty() {
            self.scope.clear();
        }
        (self.sweep, self.pauses) = (Some(policy), false);
    }

    /// One process. `meanwhile` is what someone else does between its plan and its deletes.
    pub async fn run(&self, world: &Rc<World>, meanwhile: impl FnOnce()) -> Summary {
        let limits = Limits::new(TIMEOUT, Interrupt::default());
        if let Some(policy) = &self.sweep {
            return self.run_sweep(world, policy, Mode::Remove(&Unwatched)).await;
        }
        let mut approver = Approver {
            limits: limits.clone(),
            is_dry: self.is_bounded,
            advises_under: self.is_advised.then(|| self.guards.clone()),
            meanwhile: Some(Box::new(meanwhile)),
        };
        let first =
            removal(world, &self.target, &self.guards, !self.pauses && !self.is_bounded).run(&mut approver).await;
        if !self.is_bounded || first.exit != Exit::DryRun {
            return first;
        }
        let deletes =
            first.with(Outcome::WouldDelete).map(|item| (item.resource.id.clone(), item.resource.created)).collect();
        let bounds = Some(Bounds {
            saved: Some(world.date()),
            deletes: Roster(deletes),
            changes: first.changes.into_iter().map(|change| change.id).collect(),
        });
        let within = removal(world, &Target { bounds, ..self.target.clone() }, &self.guards, true);
        within
            .run(&mut Approver {
                limits,
                is_dry: false,
                advises_under: self.is_advised.then(|| self.guards.clone()),
                meanwhile: None,
            })
            .await
    }

    /// What the same command with `--dry-run` says that it would delete.
    pub async fn plan(&self, world: &Rc<World>) -> Ids {
        let mut approver = Approver {
            limits: Limits::new(TIMEOUT, Interrupt::default()),
            is_dry: true,
            advises_under: self.is_advised.then(|| self.guards.clone()),
            meanwhile: None,
        };
        let plan = match &self.sweep {
            Some(policy) => self.run_sweep(world, policy, Mode::Plan).await,
            None => removal(world, &self.target, &self.guards, false).run(&mut approver).await,
        };
        let is_refused = plan.exit == Exit::Refused;
        plan.with(Outcome::WouldDelete).filter(|_| !is_refused).map(|item| item.resource.id.clone()).collect()
    }

    async fn run_sweep(&self, world: &Rc<World>, policy: &Policy, mode: Mode<'_>) -> Summary {
        let (selected, errors) = sweep::sweep(world, policy, &self.target, &sweep::Inbox::default(), mode).await;
        // A sweep that spares a cluster says so, and does not claim that it is gone.
        let acted = match selected.into_iter().find_map(|swept| Some((swept.summary?, swept.run))) {
            Some((summary, Some(run))) if self.is_advised => {
                let limits = Limits::new(TIMEOUT, Interrupt::default());
                Some(crate::advice::advise(&run, &Guards::default(), summary, &limits).await)
            }
            found => found.map(|(summary, _)| summary),
        };
        acted.unwrap_or(Summary { exit: Exit::DryRun, ..Summary::default() }).and(errors)
    }
}
