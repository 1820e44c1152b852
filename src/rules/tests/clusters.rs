use super::*;
use crate::model::resource::State;
use crate::rules::clusters;

#[test]
fn each_name_is_one_cluster_unless_it_leads_into_several_vpcs() {
    let mut b = Builder::default();
    let vpcs = [b.vpc(OWNED), b.vpc(OWNED)];
    b.add(&VOLUME, None, &[("kubernetes.io/cluster/y", "owned"), ("openshiftClusterID", "1f0c")]);
    let all = clusters::all(&b.inventory());
    let found: Vec<_> = all.iter().map(|cluster| (cluster.name(), cluster.vpcs.first())).collect();
    assert_eq!(found, [("x", Some(&vpcs[0])), ("x", Some(&vpcs[1])), ("y", None)]);
}

#[test]
fn a_live_cluster_is_as_old_as_its_nodes_and_leftovers_as_young_as_their_newest() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, OWNED);
    let (node, old, new) = (b.instance(&subnet, &[], OWNED), b.add(&VOLUME, None, OWNED), b.add(&VOLUME, None, OWNED));
    for (id, hours) in [(&node, 5), (&old, 90), (&new, 1)] {
        b.edit(id).created = hours_ago(hours);
    }
    let state = |b: &Builder| clusters::all(&b.inventory()).pop().map(|cluster| (cluster.is_live(), cluster.born()));
    assert_eq!(state(&b), Some((true, hours_ago(5))));
    b.edit(&node).state = State::Idle;
    assert_eq!(state(&b), Some((false, hours_ago(1))));
}

#[test]
fn a_tag_on_one_stray_or_on_some_nodes_is_not_the_clusters() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let [first, second] = [(); 2].map(|()| b.instance(&subnet, &[], OWNED));
    b.add(&VOLUME, None, &[OWNED[0], ("env", "ci")]);
    let mut bears_after_tagging = |node: &str| {
        b.tag(node, "env", "ci");
        clusters::all(&b.inventory())[0].bears("env", "ci")
    };
    assert_eq!([bears_after_tagging(&first), bears_after_tagging(&second)], [false, true]);
}

#[test]
fn the_most_specific_tool_is_the_creator() {
    let capa = format!("{}x", marks::CLUSTER_API_PREFIX);
    for (tag, creator) in [
        (("KubernetesCluster", "x"), "kOps"),
        (("alpha.eksctl.io/cluster-name", "x"), "eksctl"),
        ((&capa, "owned"), "Cluster API"),
        (("Name", "x"), "unknown"),
    ] {
        let mut b = Builder::default();
        b.add(&VOLUME, None, &[OWNED[0], tag]);
        assert_eq!(clusters::all(&b.inventory())[0].creator(), creator);
    }
}
