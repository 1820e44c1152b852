//! Which tags `teardown keep` sets and lifts, and where a keep or a postponement is copied to.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::clusters::Cluster;
use super::plan::Action;
use super::verdicts::Member;
use crate::model::marks;
use crate::model::resource::Resource;

/// The tags that keep a cluster. An existing keep tag is not overwritten, so `--remove` will not lift it later.
pub fn keep(cluster: &Cluster) -> Vec<Action> {
    let is_bare = |member: &&Rc<Resource>| member.kind.taggable && !marks::is_kept(member);
    let mut bare: Vec<&Rc<Resource>> = cluster.tag_bearers().into_iter().filter(is_bare).collect();
    // A keep tag that someone has put on the VPC does not cover the volumes and buckets outside it.
    if bare.is_empty() && !cluster.members.iter().any(|member| marks::keeps_its_cluster(member)) {
        bare = cluster.members.iter().filter(is_bare).collect();
    }
    let tag = |member| Action::Tag(member, marks::KEEP.to_owned(), marks::WHOLE_CLUSTER.to_owned());
    proofs_for(cluster, bare).into_iter().map(tag).collect()
}

/// The same tag as `actions` set, for what outlives the machines when their own tool deletes them: data, and what only
/// `--also-tagged` claims.
pub fn copies(cluster: &Cluster, actions: &[Action], key: &str, value: &str) -> Vec<Action> {
    let tagged: BTreeSet<&String> = actions.iter().map(|action| &action.subject().id).collect();
    let is_due = |member: &&Rc<Resource>| {
        let has_own_keep = key == marks::KEEP && marks::is_kept(member);
        let outlives = member.is_data() || cluster.target.reach.has_all_tags(&member.tags);
        outlives && !has_own_keep && !tagged.contains(&member.id)
    };
    let members = cluster.taggable(cluster.members.iter().filter(is_due));
    members.into_iter().map(|member| Action::Tag(member, key.to_owned(), value.to_owned())).collect()
}

/// As `Cluster::taggable`, but it includes a control plane that has two names.
fn proofs_for(cluster: &Cluster, members: Vec<&Rc<Resource>>) -> Vec<Member> {
    let plane = cluster.keepable_plane.clone().filter(|plane| members.iter().any(|it| it.id == plane.id));
    let others = members.into_iter().filter(|it| plane.as_ref().is_none_or(|plane| plane.id != it.id));
    cluster.taggable(others).into_iter().chain(plane).collect()
}

/// A keep tag that someone put on one volume, node or VPC is about that resource, and stays.
pub fn lift(cluster: &Cluster) -> Vec<Action> {
    // The owner of a cluster that was kept has to be warned again.
    let warned = cluster.taggable(cluster.members.iter().filter(|member| member.tag(marks::NOTIFIED).is_some()));
    let mut actions: Vec<Action> =
        warned.into_iter().map(|member| Action::Lift(member, marks::NOTIFIED.to_owned())).collect();
    let for_all = cluster.kept_by().filter(|member| marks::keeps_its_cluster(member));
    for member in proofs_for(cluster, for_all.collect()) {
        let keeps = member.tags.iter().filter(|(key, value)| marks::is_keep(key, value));
        actions.extend(keeps.map(|(key, _)| Action::Lift(member.clone(), key.clone())));
    }
    actions
}
