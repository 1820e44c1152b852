"""`teardown nodes`, against a real API server."""

import signal
from contextlib import contextmanager

import pytest
import yaml

from support import binary
from support.kube import BUDGETS, CLUSTER_API, DAEMON_SETS, DEPLOYMENTS, GARDENER, NODES, OPENSHIFT, PODS
from support.makers import KEEP
from support.servers import Http, wait_for

pytestmark = pytest.mark.xdist_group("kube")
SPOT, DYING = {"spot": "yes"}, ("Ready", "Terminating")
MANIFESTS = sorted((binary.ROOT / "deploy").glob("*.yaml"))


@contextmanager
def running(*words, env=None):
    process = binary.start(*words, env=env)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        result = binary.finish(process)
        print(result.err)
    result.exits(143)


class Metadata:
    """IMDSv2, whose first token expires after one use."""

    def __init__(self):
        self.reply, self.tokens, self.notices_served = (404, ""), 0, 0

    def __call__(self, method, path, headers):
        if (method, path) == ("PUT", "/latest/api/token") and headers.get("x-aws-ec2-metadata-token-ttl-seconds"):
            self.tokens += 1
            return 200, f"token{self.tokens}"
        if headers.get("x-aws-ec2-metadata-token") != "token2":
            return 401, ""
        self.notices_served += "terminate" in str(self.reply)
        return self.reply if path == "/latest/meta-data/spot/instance-action" else (404, "")

    def announce(self):
        self.reply = (200, {"action": "terminate", "time": "2030-01-01T00:00:00Z"})


def conditions(kube, node):
    return {it["type"]: it for it in kube.get(NODES, node)["status"]["conditions"]}


def watch_spot(kube, server):
    config = kube.kubeconfig(kube.token_of("watch-spot"))
    env = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": server.url}
    return running("nodes", "watch-spot", "--node", "n1", "--poll-interval", "200ms", "--kubeconfig", config, env=env)


def reap(kube, *words, env=None):
    config = kube.kubeconfig(kube.token_of("reap"))
    return running("nodes", "reap", "--selector", "spot=yes", "--kubeconfig", config, *words, env=env)


def test_the_watcher_marks_on_the_first_poll_that_sees_a_notice_and_on_nothing_else(kube):
    kube.node("n1")
    metadata = Metadata()
    with Http(metadata) as server, watch_spot(kube, server):
        for metadata.reply in ((404, ""), (500, "broken"), (200, "<html>")):
            seen = len(server.requests)
            wait_for(lambda seen=seen: len(server.requests) > seen + 4)
        assert set(conditions(kube, "n1")) == {"Ready"}
        metadata.announce()
        marked = wait_for(lambda: conditions(kube, "n1").get("Terminating"))
    assert (marked["status"], marked["reason"], metadata.notices_served) == ("True", "TerminationRequested", 1)
    assert "Ready" in conditions(kube, "n1")


def test_the_watcher_may_delete_neither_machines_nor_nodes(kube):
    kube.create(OPENSHIFT, "m1"), kube.node("n1")
    token = kube.token_of("watch-spot")
    for path in (f"{OPENSHIFT}/m1", f"{NODES}/n1"):
        assert kube.send("DELETE", path, check=False, token=token).status_code == 403


def test_watcher_and_reaper_survive_a_restart_of_the_api_server(kube):
    kube.node("n1", labels=SPOT), kube.pod("app", "n1")
    kube.create(OPENSHIFT, "m1", status={"nodeRef": {"name": "n1"}})
    metadata = Metadata()
    with Http(metadata) as server, watch_spot(kube, server), reap(kube) as reaper:
        assert "watching" in reaper.stderr.readline()
        kube.restart(meanwhile=lambda: (metadata.announce(), wait_for(lambda: metadata.notices_served)))
        wait_for(lambda: not kube.names(OPENSHIFT), 120)
    assert not kube.names(PODS)


def test_the_reaper_deletes_each_kind_of_machine_of_selected_nodes_only(kube):
    for number in range(3):
        kube.node(f"n{number}", f"i-0{number}", DYING, labels=SPOT)
    kube.node("unselected", "i-0a", DYING), kube.node("healthy", "i-0b", labels=SPOT)
    kube.create(OPENSHIFT, "m0", status={"nodeRef": {"name": "n0"}})
    kube.create(CLUSTER_API, "m1", spec={"providerID": "aws:///us-west-2a/i-01"})
    kube.create(GARDENER, "m2", {"labels": {"node": "n2"}})
    kube.create(GARDENER, "same-name-elsewhere", {"labels": {"node": "n2"}}, spec={"providerID": "aws:///r/i-0f"})
    for node in ("unselected", "healthy"):
        kube.create(OPENSHIFT, node, status={"nodeRef": {"name": node}})
    machines = lambda: kube.names(OPENSHIFT) | kube.names(CLUSTER_API) | kube.names(GARDENER)  # noqa: E731
    with reap(kube):
        wait_for(lambda: not machines() & {"m0", "m1", "m2"})
    assert machines() == {"unselected", "healthy", "same-name-elsewhere"}
    assert [kube.get(NODES, it)["spec"].get("unschedulable") for it in ("n0", "unselected")] == [True, None]


def test_without_a_machine_the_instance_is_terminated_unless_it_is_kept(kube, aws, make):
    _, subnet = make.network()
    doomed, kept = make.instance(subnet), make.instance(subnet, KEEP)
    kube.node("doomed", doomed, DYING, labels=SPOT), kube.node("kept", kept, DYING, labels=SPOT)
    with reap(kube, env={"AWS_ENDPOINT_URL": aws.url, "AWS_REGION": None}):
        wait_for(lambda: kube.names(NODES) == {"kept"})
    assert make.living() & {doomed, kept} == {kept}


@pytest.mark.parametrize("words", [["--max-unhealthy", "1"], ["--max-unhealthy", "60%"], ["--dry-run"]])
def test_over_the_cap_or_in_a_dry_run_nothing_is_reaped(kube, words):
    for name in ("a", "b"):
        kube.node(name, f"i-0{name}", DYING), kube.create(OPENSHIFT, name, status={"nodeRef": {"name": name}})
    kube.node("c")
    result = kube.run("nodes", "reap", "--timeout", "4s", *words).exits(0)
    assert "over --max-unhealthy" in result.err or "would be drained" in result.out
    assert kube.names(OPENSHIFT) == {"a", "b"} and "unschedulable" not in kube.get(NODES, "a")["spec"]


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: path.name)
def test_each_manifest_passes_a_server_side_dry_run(kube, manifest):
    kube.apply(manifest, dry_run=True)


def test_no_manifest_defines_an_object_of_another_or_uses_its_namespace():
    seen = set()
    for manifest in MANIFESTS:
        objects = {
            (it["kind"], it["metadata"].get("namespace"), it["metadata"]["name"])
            for it in yaml.safe_load_all(manifest.read_text())
        }
        assert not objects & seen, manifest.name
        assert all(("Namespace", None, namespace) in objects for _, namespace, _ in objects if namespace), manifest.name
        seen |= objects


def test_drain_evicts_all_but_daemon_and_static_pods(kube):
    kube.node("n1"), kube.pod("app", "n1"), kube.pod("elsewhere", "n2")
    (
        kube.pod("agent", "n1", "DaemonSet"),
        kube.pod("static", "n1", None, annotations={"kubernetes.io/config.mirror": "1"}),
    )
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    kube.create(DAEMON_SETS, "agent", spec={"selector": {"matchLabels": {"a": "b"}}, "template": template})
    assert kube.run("nodes", "drain", "n1", "--dry-run", "-o", "json").exits(0).ids("would-delete") == {"default/app"}
    kube.run("nodes", "drain", "n1").exits(2)
    assert "unschedulable" not in kube.get(NODES, "n1")["spec"]
    kube.run("nodes", "drain", "n1", "--yes").exits(0)
    assert kube.names(PODS) == {"elsewhere", "agent", "static"} and kube.get(NODES, "n1")["spec"]["unschedulable"]


def test_one_refused_pod_stops_the_drain_before_any_eviction(kube):
    kube.node("n1"), kube.pod("app", "n1"), kube.pod("bare", "n1", None)
    kube.pod("cache", "n1", volumes=[{"name": "v", "emptyDir": {}}])
    result = kube.run("nodes", "drain", "n1", "-y", "-o", "json").exits(3)
    assert result.ids("blocked") == {"default/bare", "default/cache"} and len(kube.names(PODS)) == 3
    kube.run("nodes", "drain", "n1", "-y", "--force", "--delete-emptydir-data").exits(0)
    assert not kube.names(PODS)


@pytest.mark.parametrize(("budgets", "words"), [(["quorum"], "budget quorum"), (["a", "b"], "more than one")])
def test_a_budget_that_blocks_is_named(kube, budgets, words):
    kube.node("n1"), kube.pod("db", "n1", labels={"app": "db"}), kube.pod("app", "n1")
    status = {
        "observedGeneration": 1,
        "disruptionsAllowed": 0,
        "currentHealthy": 1,
        "desiredHealthy": 1,
        "expectedPods": 1,
    }
    for name in budgets:
        kube.create(BUDGETS, name, spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}}, status=status)
    result = kube.run("nodes", "drain", "n1", "-y", "--timeout", "5s").exits(3)
    assert words in next(line for line in result.out.splitlines() if "default/db" in line)
    assert kube.names(PODS) == {"db"}


def fleet(kube, replicas=2, available="True", machines=(), **status):
    conditions = [{"type": "Available", "status": available}, *status.pop("conditions", [])]
    status = {"observedGeneration": 1, "conditions": conditions, **status}
    kube.create(DEPLOYMENTS, "pool", spec={"replicas": replicas}, status=status)
    for number, phase in enumerate(machines):
        metadata = {"labels": {"node": f"n{number}"}, "finalizers": ["example.com/drain"]}
        kube.create(GARDENER, f"m{number}", metadata, status={"currentStatus": {"phase": phase}})
        if phase == "Terminating":
            kube.send("DELETE", f"{GARDENER}/m{number}")


STARTING = {"replicas": 3, "available": "False", "machines": ["Running", "Running", "Pending"]}
DRAINING = {"replicas": 1, "machines": ["Running", "Terminating"]}
FAILED = [{"name": "m9", "lastOperation": {"description": "no capacity"}}]


@pytest.mark.parametrize(
    ("setup", "cordoned", "words", "status", "reason"),
    [
        ({}, False, [], "True", "2 of 2"),
        ({"failedMachines": FAILED}, False, [], "False", "m9 failed: no capacity"),
        ({**STARTING, "machines": ["Running"]}, False, [], "False", "only 1 of 3 machines"),
        ({**STARTING, "machines": ["Running", "Failed", ""]}, False, [], "False", "m1 is Failed"),
        ({**STARTING, "machines": ["Running"] * 3}, False, [], "False", "no machine is starting"),
        (STARTING, False, [], "Progressing", "1 of 3 machines are starting"),
        (STARTING, False, ["--scale-up-threshold", "0s"], "False", "starting, for over"),
        ({"observedGeneration": 0}, False, [], "False", "has not seen"),
        ({"conditions": [{"type": "Frozen", "status": "True"}]}, False, [], "False", "frozen"),
        ({"replicas": 1, "machines": ["Running"] * 2}, True, [], "False", "n1 is cordoned"),
        ({"replicas": 1}, False, [], "False", "2 nodes are registered, and 1"),
        (DRAINING, True, ["--scale-up-threshold", "0s"], "Progressing", "draining"),
        (DRAINING, True, ["--scale-down-threshold", "0s"], "False", "for over"),
        ({"replicas": 9}, False, ["--expect", "2"], "True", "2 of 2"),
        ({}, False, ["--expect", "3"], "Progressing", "2 of 3"),
        ({}, False, ["--expect", "1"], "False", "registered"),
    ],
)
def test_status(kube, setup, cordoned, words, status, reason):
    kube.node("n0"), kube.node("n1", cordoned=cordoned)
    kube.node("own", annotations={"node.machine.sapcloud.io/not-managed-by-mcm": "1"})
    fleet(kube, **setup)
    result = kube.run("nodes", "status", "-o", "json", *words).exits(0 if status == "True" else 3).json
    assert result["status"] == status and reason in result["reason"]


def test_wait_ends_when_the_node_arrives_or_its_threshold_passes(kube):
    assert kube.run("nodes", "wait", "--expect", "1", "--scale-up-threshold", "1s").exits(3).out.startswith("False")
    waiting = binary.start("nodes", "wait", "--expect", "1", "--kubeconfig", kube.config)
    assert "Progressing" in waiting.stderr.readline()
    kube.node("n1")
    assert binary.finish(waiting).exits(0).out.startswith("True")


def test_a_list_that_is_refused_is_an_error_and_no_verdict(kube):
    config = kube.kubeconfig(kube.token_of("watch-spot"))
    assert "status" not in binary.teardown("nodes", "status", "--kubeconfig", config, "-o", "json").exits(1).json


@pytest.mark.parametrize(("proxy", "bypassed"), [("http://127.0.0.1:9", "127.0.0.1"), ("127.0.0.1:9", ",127.0.0.1,")])
def test_a_proxy_in_the_environment_is_bypassed_for_a_server_in_no_proxy(kube, proxy, bypassed):
    kube.node("n1")
    kube.run("nodes", "status", "--expect", "1", env={"HTTPS_PROXY": proxy, "NO_PROXY": bypassed}).exits(0)


def test_credentials_that_the_server_no_longer_takes_are_loaded_again(kube, tmp_path):
    kube.node("n1")
    status = '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}'
    script = f"cd {tmp_path}; echo >> runs; t=admin; [ $(wc -l < runs) -gt 3 ] || t=old; printf '{status}' $t"
    binary.teardown(
        "nodes", "status", "--expect", "1", "--kubeconfig", kube.kubeconfig_with_plugin("sh", "-c", script)
    ).exits(0)


def test_a_pod_that_tolerates_the_cordon_is_evicted_once(kube):
    def operator(**metadata):
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "a", "uid": "1", "controller": True}
        spec = {"nodeName": "n1", "containers": [{"name": "c", "image": "i"}], "tolerations": [{"operator": "Exists"}]}
        kube.create(PODS, metadata.pop("name"), {"ownerReferences": [owner], **metadata}, spec=spec)

    kube.node("n1"), operator(name="first", finalizers=["test/hold"])
    draining = binary.start("nodes", "drain", "n1", "-y", "--timeout", "30s", "--kubeconfig", kube.config)
    wait_for(lambda: "deletionTimestamp" in kube.get(PODS, "first")["metadata"])
    operator(name="second"), kube.remove(PODS, "first")
    binary.finish(draining).exits(0)
    assert "deletionTimestamp" not in kube.get(PODS, "second")["metadata"]


def test_a_stopped_spot_node_that_comes_back_is_opened_again(kube):
    kube.node("n1", labels=SPOT)
    metadata = Metadata()
    metadata.reply = (200, {"action": "stop", "time": "2030-01-01T00:00:00Z"})
    with Http(metadata) as server, watch_spot(kube, server), reap(kube):
        wait_for(lambda: kube.get(NODES, "n1")["metadata"].get("annotations"))
        metadata.reply = (404, "")
        wait_for(lambda: not kube.get(NODES, "n1")["spec"].get("unschedulable"))
        assert conditions(kube, "n1")["Terminating"]["status"] == "False"
        metadata.announce()
        wait_for(lambda: conditions(kube, "n1")["Terminating"]["status"] == "True")


def test_the_watchers_namespace_admits_a_pod_on_the_hosts_network(kube):
    kube.token_of("watch-spot")
    labels = kube.get("/api/v1/namespaces", "teardown")["metadata"]["labels"]
    assert labels["pod-security.kubernetes.io/enforce"] == "privileged"
