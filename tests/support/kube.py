"""A real kube-apiserver and etcd, with CRDs standing in for the kinds that other projects add."""

import json
import subprocess

import requests
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from . import binary
from .servers import free_port, wait_for

NODES, PODS = "/api/v1/nodes", "/api/v1/namespaces/default/pods"
GARDEN = "/apis/core.gardener.cloud/v1beta1"
# Path of the collection in the default namespace: kind.
CUSTOM = {
    "/apis/machine.openshift.io/v1beta1/namespaces/default/machines": "Machine",
    "/apis/cluster.x-k8s.io/v1beta1/namespaces/default/machines": "Machine",
    "/apis/machine.sapcloud.io/v1alpha1/namespaces/default/machines": "Machine",
    "/apis/machine.sapcloud.io/v1alpha1/namespaces/default/machinedeployments": "MachineDeployment",
    f"{GARDEN}/namespaces/default/shoots": "Shoot",
    f"{GARDEN}/cloudprofiles": "CloudProfile",
    "/apis/karpenter.sh/v1/nodepools": "NodePool",
    "/apis/gateway.networking.k8s.io/v1/namespaces/default/gateways": "Gateway",
}
OPENSHIFT, CLUSTER_API, GARDENER, DEPLOYMENTS, SHOOTS, PROFILES, POOLS, GATEWAYS = CUSTOM
BUILT_IN = {
    NODES: "Node",
    PODS: "Pod",
    "/api/v1/namespaces/default/services": "Service",
    "/api/v1/namespaces/default/persistentvolumeclaims": "PersistentVolumeClaim",
    "/api/v1/persistentvolumes": "PersistentVolume",
    "/apis/networking.k8s.io/v1/namespaces/default/ingresses": "Ingress",
    "/apis/policy/v1/namespaces/default/poddisruptionbudgets": "PodDisruptionBudget",
    "/apis/apps/v1/namespaces/default/daemonsets": "DaemonSet",
}
_, _, SERVICES, CLAIMS, VOLUMES, INGRESSES, BUDGETS, DAEMON_SETS = BUILT_IN


class Kube:
    def __init__(self, home):
        self.home, self._port, self._etcd_url = home, free_port(), f"http://127.0.0.1:{free_port()}"
        self.url, self.authority = f"https://127.0.0.1:{self._port}", home / "certs" / "apiserver.crt"
        key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
        plain = (serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        (home / "sa.key").write_bytes(key.private_bytes(pem, *plain))
        (home / "tokens.csv").write_text("admin,admin,1,system:masters\n")
        self._session = requests.Session()
        self._session.trust_env = False
        self._etcd = self._spawn(
            "etcd --data-dir=etcd --unsafe-no-fsync",
            f"--listen-client-urls={self._etcd_url} --advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
        )
        self._start()
        self.config = self.kubeconfig("admin")
        self.send("POST", "/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "default"}})
        for path, kind in CUSTOM.items():
            self._define(path, kind)

    def _spawn(self, *words):
        with (self.home / "log").open("a") as log:
            return subprocess.Popen(" ".join(words).split(), cwd=self.home, stdout=log, stderr=log)

    def _start(self):
        self._server = self._spawn(
            f"kube-apiserver --etcd-servers={self._etcd_url} --secure-port={self._port} --cert-dir=certs",
            "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none",
            "--service-account-key-file=sa.key --service-account-signing-key-file=sa.key",
            "--service-account-issuer=https://test.invalid --service-cluster-ip-range=10.0.0.0/24",
            "--token-auth-file=tokens.csv --authorization-mode=Node,RBAC",
        )

        def is_ready():
            try:
                return self.send("GET", "/readyz", check=False).ok
            except OSError:
                return False

        wait_for(is_ready, 180)

    def restart(self, meanwhile):
        self._server.kill(), self._server.wait()
        meanwhile()
        self._start()

    def stop(self):
        for process in (self._server, self._etcd):
            process.kill(), process.wait()

    def _define(self, path, kind):
        _, _, group, version, *_, plural = path.split("/")
        anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        definition = {
            "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved"}},
            "spec": {
                "group": group,
                "scope": "Namespaced" if "/namespaces/" in path else "Cluster",
                "names": {"plural": plural, "kind": kind},
                "versions": [{"name": version, "served": True, "storage": True, "schema": anything}],
            },
        }
        self.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        wait_for(lambda: self.send("GET", path, check=False).ok)

    def kubeconfig(self, token, url=None):
        cluster = {"server": url or self.url, "certificate-authority": str(self.authority)}
        path = self.home / f"kubeconfig-{free_port()}"
        config = {
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": {"token": token}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
        path.write_text(json.dumps(config))
        return path

    def kubeconfig_with_plugin(self, command, *args):
        config = json.loads((path := self.kubeconfig("")).read_text())
        plugin = {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never"}
        config["users"][0]["user"] = {"exec": {**plugin, "command": command, "args": args}}
        path.write_text(json.dumps(config))
        return path

    def send(self, method, path, body=None, check=True, token="admin", media=None):
        media = media or ("application/merge-patch+json" if method == "PATCH" else "application/json")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": media}
        reply = self._session.request(method, self.url + path, json=body, headers=headers, verify=self.authority)
        assert reply.ok or not check, reply.text
        return reply

    def get(self, path, name):
        reply = self.send("GET", f"{path}/{name}", check=False)
        return reply.json() if reply.status_code != 404 else None

    def names(self, path):
        return {it["metadata"]["name"] for it in self.send("GET", path).json()["items"]} - {"kubernetes"}

    def create(self, path, name, metadata=None, **fields):
        head = {"kind": {**CUSTOM, **BUILT_IN}[path], "metadata": {"name": name, **(metadata or {})}}
        api = "/".join(path.split("/")[2:4]) if path.startswith("/apis") else "v1"
        self.send("POST", path, {"apiVersion": api, **head, **fields})
        if "status" in fields and path in BUILT_IN and path != NODES:
            self.send("PATCH", f"{path}/{name}/status", {"status": fields["status"]})
        return name

    def remove(self, path, name):
        self.send("PATCH", f"{path}/{name}", {"metadata": {"finalizers": None}}, check=False)
        self.send("DELETE", f"{path}/{name}?gracePeriodSeconds=0", check=False)

    def reset(self):
        for path in (*BUILT_IN, *CUSTOM):
            for name in self.names(path):
                self.remove(path, name)

    def node(self, name, instance="i-0a", true=("Ready",), cordoned=False, **metadata):
        spec = {"providerID": f"aws:///us-west-2a/{instance}", "unschedulable": cordoned}
        conditions = [{"type": it, "status": "True"} for it in true]
        return self.create(NODES, name, metadata, spec=spec, status={"conditions": conditions})

    def pod(self, name, node, owner="ReplicaSet", volumes=(), **metadata):
        """With no kubelet here, a grace period of zero is what lets an evicted pod go."""
        if owner:
            metadata["ownerReferences"] = [
                {"apiVersion": "apps/v1", "kind": owner, "name": name, "uid": "1", "controller": True}
            ]
        spec = {"nodeName": node, "containers": [{"name": "c", "image": "i"}], "terminationGracePeriodSeconds": 0}
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        return self.create(PODS, name, metadata, spec={**spec, "volumes": [*volumes]}, status=status)

    def apply(self, manifest, dry_run=False):
        for it in yaml.safe_load_all(manifest.read_text()):
            root = "/api/v1" if it["apiVersion"] == "v1" else f"/apis/{it['apiVersion']}"
            scope = f"/namespaces/{it['metadata']['namespace']}" if "namespace" in it["metadata"] else ""
            query = "fieldManager=test&fieldValidation=Strict" + "&dryRun=All" * (dry_run and it["kind"] != "Namespace")
            path = f"{root}{scope}/{it['kind'].lower()}s/{it['metadata']['name']}?{query}"
            self.send("PATCH", path, it, media="application/apply-patch+yaml")

    def token_of(self, account):
        """A service account of the shipped manifest, with exactly its rights."""
        self.apply(binary.ROOT / "deploy" / "spot.yaml")
        path = f"/api/v1/namespaces/teardown/serviceaccounts/{account}/token"
        token = self.send("POST", path, {"spec": {}}).json()["status"]["token"]
        wait_for(
            lambda: self.send("GET", NODES + "/none" * (account != "reap"), check=False, token=token).status_code != 403
        )
        return token

    def run(self, *words, env=None):
        return binary.teardown(*words, "--kubeconfig", self.config, env=env)
