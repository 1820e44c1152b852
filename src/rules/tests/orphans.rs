//! What counts as an orphan, and when one is proven dead.

use super::*;
use crate::model::resource::{Data, State, Untouchable};
use crate::rules::clusters;
use crate::rules::orphans::{self, Proof};

fn proof_in(inventory: &Inventory, id: &str) -> Option<Proof> {
    let found = orphans::find(inventory, &clusters::all(inventory));
    found.into_iter().find(|orphan| orphan.resource.id == id).map(|orphan| orphan.proof)
}

fn by_kubernetes(b: &Builder, id: &str) -> Builder {
    changed(b, id, |it| it.kubernetes_sign = Some("a controller's tag"))
}

#[test]
fn a_group_is_dead_only_if_kubernetes_made_it_and_nothing_claims_keeps_or_uses_it() {
    let mut plain = Builder::default();
    let (subnet, vpc) = network(&mut plain, &[]);
    let group = plain.group(&vpc, &[]);
    let b = by_kubernetes(&plain, &group);
    assert_eq!(proof_in(&b.inventory(), &group), Some(Proof::Dead));
    let mut used = b.clone();
    let interface = used.interface(&subnet, &[&group], &[]);
    assert_eq!(proof_in(&by_kubernetes(&used, &interface).inventory(), &group), Some(Proof::Dead));
    let no_orphans = [
        plain,
        used,
        tagged(&b, &group, SHARED),
        tagged(&b, &group, KEPT),
        tagged(&b, &vpc, OWNED),
        changed(&b, &group, |it| it.state = State::Deleting),
        changed(&b, &group, |it| it.untouchable = Some(Untouchable::OtherAccount)),
    ];
    assert_eq!(no_orphans.map(|b| proof_in(&b.inventory(), &group)), [None; 7]);
    assert_eq!(
        proof_in(&changed(&b, &group, |it| it.data = Some(Data::Live)).inventory(), &group),
        Some(Proof::HoldsData)
    );
}

#[test]
fn an_interface_is_dead_only_if_a_list_shows_that_its_node_is_gone() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let (node, interface) = (b.instance(&subnet, &[], &[]), b.interface(&subnet, &[], &[]));
    let b = by_kubernetes(&b, &interface);
    let made_for = |node: &str| changed(&b, &interface, |it| it.link(Relation::MadeBy, &INSTANCE, [node]));
    assert_eq!(proof_in(&b.inventory(), &interface), Some(Proof::NodeUnknown));
    assert_eq!(proof_in(&made_for(&node).inventory(), &interface), None);
    assert_eq!(proof_in(&made_for("i-gone").inventory(), &interface), Some(Proof::Dead));
    assert_eq!(proof_in(&failing(&made_for("i-gone"), Read::All(&INSTANCE)), &interface), Some(Proof::NodeUnknown));
}
