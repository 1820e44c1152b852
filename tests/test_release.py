"""`teardown cluster --kubeconfig`: the cluster's controllers let go first."""

import base64

import pytest

from support import binary
from support.kube import BUDGETS, CLAIMS, GATEWAYS, INGRESSES, NODES, PODS, POOLS, SERVICES, VOLUMES
from support.makers import CONTROLLER, KEEP, LOOK_ALIKE, OWNED
from support.servers import wait_for

pytestmark = pytest.mark.xdist_group("kube")


def host_of(make, balancer):
    return make.elbv2.describe_load_balancers(LoadBalancerArns=[balancer])["LoadBalancers"][0]["DNSName"]


def service(kube, name, host=None, **metadata):
    status = {"loadBalancer": {"ingress": [{"hostname": host}] if host else []}}
    return kube.create(SERVICES, name, metadata, spec={"type": "LoadBalancer", "ports": [{"port": 80}]}, status=status)


def claim(kube, name, volume):
    size = {"accessModes": ["ReadWriteOnce"]}
    disk = {"driver": "ebs.csi.aws.com", "volumeHandle": volume}
    kube.create(VOLUMES, name, spec={**size, "capacity": {"storage": "1Gi"}, "csi": disk})
    kube.create(CLAIMS, name, spec={**size, "resources": {"requests": {"storage": "1Gi"}}, "volumeName": name})
    kube.send("PATCH", f"{CLAIMS}/{name}", {"metadata": {"finalizers": None}})


@pytest.fixture
def subnet(kube, make):
    _, subnet = make.network()
    kube.node("n1", make.instance(subnet, OWNED))
    return subnet


def test_objects_are_released_before_any_machine_goes_but_not_those_of_what_stays(kube, aws, make, subnet):
    service(kube, "web", host_of(make, make.balancer(subnet, CONTROLLER)), finalizers=["service.k8s.aws/resources"])
    service(kube, "kept", host_of(make, make.balancer(subnet, {**CONTROLLER, **KEEP})))
    service(kube, "foreign", host_of(make, make.balancer(subnet)))
    kube.create(SERVICES, "inner", spec={"ports": [{"port": 80}]})
    kube.create(INGRESSES, "site", spec={"defaultBackend": {"service": {"name": "inner", "port": {"number": 80}}}})
    kube.create(GATEWAYS, "edge"), kube.create(POOLS, "pool"), kube.pod("app", "n1")
    words = ["cluster", "--id", "x", "--kubeconfig", kube.config, "--drain", "-o", "json"]
    planned = aws.run(*words, "--dry-run").exits(0).json["preparations"]
    assert {it["id"] for it in planned} == {"pool", "default/web", "default/site", "default/edge", "n1"}
    assert len(kube.names(SERVICES)) == 4

    process = aws.start(*words, "--yes", "--settle", "0s")
    wait_for(lambda: "deletionTimestamp" in kube.get(SERVICES, "web")["metadata"])
    assert kube.get(POOLS, "pool")["spec"]["limits"] == {"cpu": "0"} and kube.names(PODS) and aws.changes == []
    kube.remove(SERVICES, "web")

    assert all(it["done"] for it in binary.finish(process).exits(0).json["preparations"])
    assert kube.names(SERVICES) == {"kept", "foreign", "inner"}
    assert not kube.names(INGRESSES) | kube.names(GATEWAYS) | kube.names(PODS)


def test_an_object_stays_if_its_controller_would_delete_a_kept_part_of_its_balancer(kube, aws, make):
    vpc, subnet = make.network()
    kube.node("n1", make.instance(subnet, OWNED))
    parts = {
        "kept-group": {"groups": [make.group(vpc, {**OWNED, **KEEP}, "k8s-elb-a1")]},
        "kept-targets": {"forwards_to": make.target_group(vpc, {**CONTROLLER, **KEEP})},
        "users-group": {"groups": [make.group(vpc, KEEP)]},
    }
    for name, part in parts.items():
        service(kube, name, host_of(make, make.balancer(subnet, CONTROLLER, **part)))
    aws.remove("--kubeconfig", kube.config)
    assert kube.names(SERVICES) == {"kept-group", "kept-targets"}


def test_a_finalizer_that_never_clears_is_a_warning_and_is_not_stripped(kube, aws, subnet):
    service(kube, "web", finalizers=["service.k8s.aws/resources"])
    result = aws.remove("--kubeconfig", kube.config, "--release-timeout", "1s").exits(0)
    assert "service.k8s.aws/resources" in result.err and kube.names(SERVICES) == {"web"}


@pytest.mark.parametrize(("policy", "left"), [("keep", {"ours", "kept", "unmarked"}), ("delete", {"kept", "unmarked"})])
def test_claims_go_only_with_their_volumes(kube, aws, make, subnet, policy, left):
    data = {"CSIVolumeName": "pv"}
    for name, tags in {"ours": {**OWNED, **data}, "kept": {**OWNED, **data, **KEEP}, "unmarked": data}.items():
        claim(kube, name, make.volume(tags))
    aws.remove("--kubeconfig", kube.config, "--data", policy).exits(0)
    assert kube.names(CLAIMS) == left


@pytest.mark.parametrize("nodes", ["another's", "mixed", "none"])
def test_another_clusters_kubeconfig_is_refused_with_nothing_changed(kube, aws, make, subnet, nodes):
    service(kube, "web")
    if nodes != "mixed":
        kube.remove(NODES, "n1")
    if nodes != "none":
        kube.node("n2", make.instance(subnet, LOOK_ALIKE))
    assert aws.remove("--kubeconfig", kube.config).exits(2).json["errors"][0]["code"] == "WrongCluster"
    assert aws.changes == [] and kube.names(SERVICES) == {"web"}


def test_an_eks_endpoint_with_its_authority_is_proof(kube, aws, make):
    service(kube, "web")
    cluster = make.control_plane("x", *make.network())
    cluster.endpoint = kube.url
    aws.remove("--kubeconfig", kube.config).exits(2)
    cluster.certificate_authority = {"data": base64.b64encode(kube.authority.read_bytes()).decode()}
    aws.remove("--kubeconfig", kube.config).exits(0)
    assert not kube.names(SERVICES)


def test_an_ambient_kubeconfig_is_never_used(kube, aws, subnet):
    service(kube, "web")
    aws.run("cluster", "--id", "x", "-y", "--settle", "0s", env={"KUBECONFIG": str(kube.config)}).exits(0)
    assert kube.names(SERVICES) == {"web"}


def test_a_dead_api_server_is_a_warning(kube, aws, subnet):
    result = aws.remove("--kubeconfig", kube.kubeconfig("admin", "https://127.0.0.1:9")).exits(0)
    assert "warning: nothing is released" in result.err and "instance" in result.kinds("deleted")


def test_nothing_is_released_from_a_cluster_whose_only_node_is_kept(kube, aws, make):
    _, subnet = make.network()
    kube.node("n1", make.instance(subnet, {**OWNED, **KEEP}))
    make.volume(OWNED), kube.create(POOLS, "pool")
    kube.create(INGRESSES, "site", spec={"defaultBackend": {"service": {"name": "inner", "port": {"number": 80}}}})
    aws.remove("--kubeconfig", kube.config).exits(0)
    assert kube.names(INGRESSES) == {"site"} and "spec" not in kube.get(POOLS, "pool")


def test_when_all_nodes_go_no_budget_holds_the_drain_and_a_static_pool_is_limited_by_nodes(kube, aws, make, subnet):
    kube.pod("app", "n1", labels={"app": "a"}), kube.create(POOLS, "static", spec={"replicas": 2})
    kube.create(BUDGETS, "app", spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}})
    assert aws.remove("--kubeconfig", kube.config, "--drain", "--release-timeout", "20s").exits(0).err == ""
    assert not kube.names(PODS) and kube.get(POOLS, "static")["spec"]["limits"] == {"nodes": "0"}


def test_nodes_with_no_provider_id_or_no_instance_any_more_do_not_refuse_the_cluster(kube, aws, make, subnet):
    address = make.backend.get_instance(make.instance(subnet, OWNED)).private_ip
    kube.create(NODES, "kubeadm", status={"addresses": [{"type": "InternalIP", "address": address}]})
    kube.node("reclaimed", "i-00000000000000000")
    aws.remove("--kubeconfig", kube.config, "--dry-run").exits(0)
    kube.create(NODES, "stranger", status={"addresses": [{"type": "InternalIP", "address": "10.9.9.9"}]})
    aws.remove("--kubeconfig", kube.config, "--dry-run").exits(2)


def test_a_login_that_fails_is_a_warning(kube, aws, make):
    volume, config = make.volume(OWNED), kube.kubeconfig_with_plugin("no-such-program")
    assert "plugin cannot be started" in aws.remove("--kubeconfig", config).exits(0).err
    assert volume not in make.living()
