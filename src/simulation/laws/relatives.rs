//! What a cluster's maker left unmarked, what others share with it, and what only looks like it.

use super::account::Account;
use super::oracle::Ids;
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::simulation::builder::{Fate, Pairs};
use crate::simulation::kinds::*;

const NAMED: Pairs = &[("Name", "atlas-nodes")];

#[derive(Default)]
pub struct Relatives {
    /// Each must be in the report of the cluster's removal, for as long as it exists.
    pub to_name: Ids,
    /// The cluster's own, though only use and name show it. `--with-related` takes these.
    pub unmarked: Ids,
    /// Another cluster's, so no report calls them related.
    pub lookalikes: Ids,
}

impl Relatives {
    pub fn random(account: &mut Account) -> Self {
        let mut relatives = Self::default();
        if account.chance(0.4) {
            relatives.profile(account);
        }
        if account.chance(0.3) {
            // A name alone.
            relatives.to_name.insert(account.foreign(|b| b.add([&QUEUE, &ADDRESS][b.serial % 2], None, NAMED)));
        }
        if account.chance(0.3) {
            relatives.lookalikes.insert(account.foreign(|b| {
                b.add(&KEY_PAIR, None, &[("kubernetes.io/cluster/atlas-2", "owned")]);
                b.add([&ROLE, &VOLUME][b.serial % 2], None, &[("Name", "atlas-2-nodes")])
            }));
        }
        relatives.network(account);
        relatives
    }

    fn profile(&mut self, account: &mut Account) {
        let Some(node) = account.nodes.first().cloned() else { return };
        let (is_named, is_shared) = (account.chance(0.7), account.chance(0.3));
        account.b.fate = if is_named && !is_shared { Fate::Doomed } else { Fate::Stays };
        let [role, profile] =
            [&ROLE, &PROFILE].map(|kind| account.b.add(kind, None, if is_named { NAMED } else { &[] }));
        account.b.relation(&profile, Relation::Carries, &role);
        account.b.relation(&node, Relation::Needs, &profile);
        if account.b.fate == Fate::Doomed {
            self.unmarked.extend([role.clone(), profile.clone()]);
        }
        account.foreign(|b| {
            if is_shared {
                let vpc = b.vpc(&[]);
                let subnet = b.subnet(&vpc, &[]);
                let other = b.instance(&subnet, &[], &[]);
                b.relation(&other, Relation::Needs, &profile);
            }
        });
        self.to_name.extend([role, profile]);
    }

    /// A VPC that bears the cluster's name and no mark: the cluster's own, or a tenant's too.
    fn network(&mut self, account: &mut Account) {
        let is_clear = !account.has_tenant && !account.disputed;
        if !account.chance(0.4) || (account.owns_vpc != is_clear) || (!account.owns_vpc && !account.has_tenant) {
            return;
        }
        let vpc = account.vpc.clone();
        account.b.edit(&vpc).tags = [("Name".to_owned(), "atlas".to_owned())].into();
        self.to_name.insert(vpc.clone());
        let is_plumbing = |it: &Resource| {
            (it.built_in || [&VPC, &SUBNET, &GATEWAY, &TABLE].contains(&it.kind)) && marks::read(it).is_empty()
        };
        let plumbing = account.b.things.values().filter(|(it, _)| it.vpc.as_ref() == Some(&vpc) && is_plumbing(it));
        self.unmarked.extend(plumbing.filter(|_| account.owns_vpc).map(|(it, _)| it.id.clone()));
    }
}
