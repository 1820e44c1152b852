use std::time::Duration;

use serde_json::{Value, from_value, json};

use super::{hours_ago, now};
use crate::model::node::{Machine, Node};
use crate::rules::node_health::{DeploymentFault, Health, Status, Thresholds, of_expected, of_machines};

fn node(name: &str, ready: &str, cordoned: bool) -> Node {
    from_value(json!({"metadata": {"name": name}, "spec": {"unschedulable": cordoned}, "status": {"conditions": [{"type": "Ready", "status": ready}]}})).unwrap()
}

fn deployment(replicas: usize, conditions: &[(&str, &str)]) -> Machine {
    let conditions: Vec<Value> =
        conditions.iter().map(|(name, status)| json!({"type": name, "status": status})).collect();
    from_value(
        json!({"metadata": {"name": "pool"}, "spec": {"replicas": replicas}, "status": {"conditions": conditions}}),
    )
    .unwrap()
}

fn machine(phase: &str, metadata: Value) -> Machine {
    from_value(json!({"metadata": metadata, "status": {"currentStatus": {"phase": phase}}})).unwrap()
}

#[test]
fn a_deployments_own_fault_beats_the_count() {
    let nodes = [node("a", "True", false)];
    assert_eq!(of_machines(&nodes, &[deployment(1, &[("Available", "True")])], &[]), Health::Ready);
    let frozen = deployment(1, &[("Available", "True"), ("Frozen", "True")]);
    assert_eq!(of_machines(&nodes, &[frozen], &[]), Health::Deployment("pool".to_owned(), DeploymentFault::Frozen));
    assert_eq!(of_machines(&nodes, &[], &[]), Health::NoDeployment);
}

#[test]
fn scaling_up_is_progress_only_while_a_machine_is_starting() {
    let health = |machines: &[Machine]| of_machines(&[], &[deployment(1, &[("Available", "False")])], machines);
    assert_eq!(health(&[]), Health::TooFewMachines(0));
    assert_eq!(health(&[machine("Pending", json!({}))]), Health::Starting(1, None));
    assert_eq!(health(&[machine("Running", json!({}))]), Health::NoneStarting);
    assert_eq!(health(&[machine("Failed", json!({}))]).status(), Status::False);
}

#[test]
fn a_cordoned_node_is_draining_only_if_its_machine_is_being_deleted() {
    let (nodes, pool) =
        ([node("a", "True", false), node("b", "True", true)], [deployment(1, &[("Available", "True")])]);
    assert_eq!(of_machines(&nodes, &pool, &[]), Health::Cordoned("b".to_owned()));
    let leaving = machine("Terminating", json!({"labels": {"node": "b"}, "deletionTimestamp": hours_ago(1)}));
    assert_eq!(of_machines(&nodes, &pool, &[leaving]), Health::Draining(1, hours_ago(1)));
}

#[test]
fn progress_that_outlasts_its_own_threshold_is_failure() {
    let thresholds = Thresholds { scale_up: Duration::from_secs(300), scale_down: Duration::from_secs(7200) };
    let overdue = |health: Health| health.overdue(&thresholds, now(), now()).map(|health| health.status());
    assert_eq!(overdue(Health::Starting(1, hours_ago(1))), Some(Status::False));
    assert_eq!(overdue(Health::Draining(1, hours_ago(1))), None);
}

#[test]
fn without_machines_the_expected_count_decides() {
    let nodes = [node("a", "True", false), node("b", "False", false)];
    assert_eq!(
        [of_expected(&nodes[..1], 1), of_expected(&nodes, 2), of_expected(&nodes, 1)],
        [Health::Ready, Health::Joining(None), Health::Miscounted]
    );
}

#[test]
fn a_node_that_is_not_ready_is_no_health_however_well_its_deployment_is() {
    let health = of_machines(
        &[node("a", "False", false)],
        &[deployment(1, &[("Available", "True")])],
        &[machine("Running", json!({}))],
    );
    assert_eq!(health, Health::NoneStarting);
}

#[test]
fn an_old_nodes_trouble_counts_from_when_it_ceased_to_be_ready() {
    let mut rebooting = node("a", "False", false);
    (rebooting.metadata.creation_timestamp, rebooting.status.conditions[0].last_transition_time) =
        (super::hours_ago(99), super::hours_ago(0));
    assert_eq!(of_expected(&[rebooting], 1), Health::Joining(super::hours_ago(0)));
}
