//! Makes records as AWS would describe them, each labelled with what must become of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::model::detail::{Detail, Disk};
use crate::model::dns::{Record, ZoneRecord};
use crate::model::inventory::{Findings, Inventory};
use crate::model::kind::Kind;
use crate::model::marks;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::relation::Relation;
use crate::model::resource::{Link, Manager, Resource, State};
use crate::simulation::kinds::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Doomed,
    /// The target's, and it may go or stay.
    Either,
    /// The target's, and it must stay.
    Spared,
    /// Someone else's.
    Stays,
    /// Doomed, but only once this other resource has left.
    After(String),
}

pub type Pairs<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone)]
pub struct Builder {
    pub things: BTreeMap<String, (Resource, Fate)>,
    /// The label of whatever is made next.
    pub fate: Fate,
    pub serial: usize,
}

impl Default for Builder {
    fn default() -> Self {
        Self { things: BTreeMap::new(), fate: Fate::Stays, serial: 0 }
    }
}

impl Builder {
    /// As after a scan in which every read has succeeded.
    pub fn inventory(&self) -> Inventory {
        let resources = self.things.iter().map(|(id, (resource, _))| (id.clone(), resource.clone().into())).collect();
        let kinds = ALL.iter().map(|&kind| (kind, super::cloud::abilities(kind))).collect();
        let mut findings =
            Findings { region: "here".to_owned(), resources, kinds: Rc::new(kinds), ..Findings::default() };
        let about_each = self
            .things
            .iter()
            .flat_map(|(id, (it, _))| [Read::Tags, Read::Details, Read::Links].map(|read| read(it.kind, id.clone())));
        let names = self.things.values().flat_map(|(it, _)| marks::read(it)).map(|mark| mark.cluster);
        let names = names.chain(self.things.values().flat_map(|(it, _)| it.weak_owner_names.clone()));
        for read in ALL
            .map(Read::All)
            .into_iter()
            .chain(about_each)
            .chain(self.things.keys().map(|zone| Read::Children(&RECORD, zone.clone())))
            .chain(self.things.keys().map(|vpc| Read::PrivateZones(&ZONE, vpc.clone())))
            .chain(names.clone().flat_map(|name| ALL.map(|kind| Read::KeepSearch(kind, name.clone()))))
            .chain(names.map(Read::Namesakes))
            .chain([Read::UsersElsewhere, Read::KeepIndex])
        {
            findings.reads.record(read, Known::Yes(()), Purpose::Search);
        }
        Inventory::new(findings)
    }

    pub fn edit(&mut self, id: &str) -> &mut Resource {
        &mut self.things.get_mut(id).unwrap().0
    }

    pub fn tag(&mut self, id: &str, key: &str, value: &str) {
        self.edit(id).tags.insert(key.to_owned(), value.to_owned());
    }

    pub fn relation(&mut self, from: &str, relation: Relation, to: &str) {
        let kind = self.things[to].0.kind;
        self.edit(from).link(relation, kind, [to]);
    }

    /// Tells of the relation from both ends, as AWS does for attachments.
    pub fn attach(&mut self, from: &str, relation: Relation, to: &str) {
        let (from_kind, to_kind) = (self.things[from].0.kind, self.things[to].0.kind);
        self.edit(from).links.push(Link { relation, inbound: false, kind: to_kind, other: to.to_owned() });
        self.edit(to).links.push(Link { relation, inbound: true, kind: from_kind, other: from.to_owned() });
    }

    /// Relabels a resource, with all that would die with it.
    pub fn label(&mut self, id: &str, fate: &Fate) {
        let label = &mut self.things.get_mut(id).unwrap().1;
        if *label != Fate::Stays {
            *label = fate.clone();
        }
        let dies_with_it = |resource: &Resource| {
            resource.links.iter().any(|link| link.relation == Relation::DiesWith && !link.inbound && link.other == id)
        };
        let parts: Vec<String> = self
            .things
            .values()
            .filter(|(resource, _)| dies_with_it(resource))
            .map(|(part, _)| part.id.clone())
            .collect();
        parts.iter().for_each(|part| self.label(part, fate));
    }

    pub fn add(&mut self, kind: &'static Kind, vpc: Option<&str>, tags: Pairs) -> String {
        self.serial += 1;
        let id =
            format!("{}{:05}", kind.prefix.map_or_else(|| format!("arn:{}/", kind.name), str::to_owned), self.serial);
        let tags = tags.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        let detail = if *kind == VOLUME { Detail::Volume(Disk::default()) } else { Detail::None };
        self.things.insert(
            id.clone(),
            (Resource { vpc: vpc.map(str::to_owned), tags, detail, ..Resource::new(kind, &id) }, self.fate.clone()),
        );
        id
    }

    pub fn in_subnets(&mut self, kind: &'static Kind, subnets: &[&str], groups: &[&str], tags: Pairs) -> String {
        let vpc = self.things[subnets[0]].0.vpc.clone();
        let id = self.add(kind, vpc.as_deref(), tags);
        subnets.iter().chain(groups).for_each(|other| self.relation(&id, Relation::Needs, other));
        id
    }

    pub fn vpc(&mut self, tags: Pairs) -> String {
        let id = self.add(&VPC, None, tags);
        self.edit(&id).vpc = Some(id.clone());
        for kind in [&GROUP, &TABLE] {
            let part = self.add(kind, Some(&id), &[]);
            self.edit(&part).built_in = true;
            self.relation(&part, Relation::DiesWith, &id);
        }
        id
    }

    pub fn subnet(&mut self, vpc: &str, tags: Pairs) -> String {
        self.add(&SUBNET, Some(vpc), tags)
    }

    pub fn group(&mut self, vpc: &str, tags: Pairs) -> String {
        self.add(&GROUP, Some(vpc), tags)
    }

    pub fn table(&mut self, vpc: &str, subnets: &[&str], via: &str, tags: Pairs) -> String {
        let id = self.add(&TABLE, Some(vpc), tags);
        self.edit(&id).link_from(Relation::Needs, &SUBNET, subnets);
        self.relation(&id, Relation::RoutesTo, via);
        id
    }

    pub fn interface(&mut self, subnet: &str, groups: &[&str], tags: Pairs) -> String {
        self.in_subnets(&INTERFACE, &[subnet], groups, tags)
    }

    pub fn managed_interface(&mut self, subnet: &str, groups: &[&str], owner: Option<&str>, may_leave: bool) -> String {
        let id = self.interface(subnet, groups, &[]);
        self.edit(&id).state = State::InUse;
        self.edit(&id).managed_by = Some(Manager { may_leave, ..Manager::called("a service") });
        owner.into_iter().for_each(|owner| self.relation(&id, Relation::DiesWith, owner));
        id
    }

    /// Attaches an interface or a volume.
    pub fn plug(&mut self, part: &str, instance: &str, dies_with_it: bool) {
        self.edit(part).state = State::InUse;
        self.edit(part).detachable = *self.things[part].0.kind == INTERFACE;
        if dies_with_it {
            self.attach(part, Relation::DiesWith, instance)
        } else {
            self.attach(instance, Relation::Needs, part)
        }
    }

    pub fn instance(&mut self, subnet: &str, groups: &[&str], tags: Pairs) -> String {
        let id = self.in_subnets(&INSTANCE, &[subnet], groups, tags);
        self.edit(&id).state = State::Running;
        for part in [self.interface(subnet, groups, &[]), self.add(&VOLUME, None, &[])] {
            self.plug(&part, &id, true);
            self.edit(&part).detachable = false;
        }
        id
    }

    /// A record in a zone. Whether it is evidence for anything is for the code under test to say.
    pub fn record(&mut self, zone: &str, name: &str, record_type: &str, value: &str) -> String {
        let record = Record {
            name: name.to_owned(),
            record_type: record_type.to_owned(),
            values: vec![value.to_owned()],
            ..Record::default()
        };
        let id = format!("{zone}/{name}/{record_type}");
        let mut resource = Resource::new(&RECORD, &id);
        resource.detail = Detail::Record(ZoneRecord { record, zone: zone.to_owned() }.into());
        resource.link(Relation::ChildOf, &ZONE, [zone]);
        self.things.insert(id.clone(), (resource, self.fate.clone()));
        id
    }

    /// Returns the gateway and its address.
    pub fn nat(&mut self, subnet: &str, gateway: &str, tags: Pairs, address_tags: Pairs) -> (String, String) {
        let (id, address) = (self.in_subnets(&NAT, &[subnet], &[], tags), self.add(&ADDRESS, None, address_tags));
        let interface = self.managed_interface(subnet, &[], Some(&id), false);
        self.relation(&id, Relation::Needs, &address);
        self.attach(&interface, Relation::Needs, &address);
        self.relation(&interface, Relation::Needs, gateway);
        (id, address)
    }

    pub fn endpoint(&mut self, subnets: &[&str], groups: &[&str], tags: Pairs) -> String {
        self.with_interfaces(&ENDPOINT, subnets, groups, tags)
    }

    pub fn with_interfaces(&mut self, kind: &'static Kind, subnets: &[&str], groups: &[&str], tags: Pairs) -> String {
        let id = self.in_subnets(kind, subnets, groups, tags);
        for subnet in subnets {
            self.managed_interface(subnet, groups, Some(&id), false);
        }
        id
    }

    /// Returns the balancer and its target group.
    pub fn balancer(&mut self, subnets: &[&str], groups: &[&str], tags: Pairs) -> (String, String) {
        let id = self.with_interfaces(&BALANCER, subnets, groups, tags);
        let vpc = self.things[&id].0.vpc.clone();
        let (listener, targets) = (self.add(&LISTENER, None, &[]), self.add(&TARGETS, vpc.as_deref(), tags));
        self.relation(&listener, Relation::DiesWith, &id);
        self.edit(&targets).link_from(Relation::Needs, &BALANCER, [&id]);
        (id, targets)
    }
}
