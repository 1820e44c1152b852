//! Lets a cluster's own controllers release what they made, before its machines go.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::join_all;
use kube::api::ListParams;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::drain::{Drain, Record, pods_left};
use super::{Collection, Kube, NODES, items, metadata, text};
use crate::engine::cloud::{Cloud, Query};
use crate::engine::view::View;
use crate::model::detail::Detail;
use crate::model::failure::Result;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::kubernetes::{Disproof, Trouble};
use crate::model::marks;
use crate::model::node::Node;
use crate::model::outcome::{Change, Deed};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::rules::clusters::Cluster;
use crate::rules::eviction::Options;

const NODE_POOLS: [Collection; 2] =
    [Collection::new("karpenter.sh/v1", "nodepools"), Collection::new("karpenter.sh/v1beta1", "nodepools")];
const SERVICES: Collection = Collection::new("v1", "services");
const INGRESSES: Collection = Collection::new("networking.k8s.io/v1", "ingresses");
const GATEWAYS: Collection = Collection::new("gateway.networking.k8s.io/v1", "gateways");
const CLAIMS: Collection = Collection::new("v1", "persistentvolumeclaims");
const VOLUMES: Collection = Collection::new("v1", "persistentvolumes");
/// The tags in which controllers name the object that a resource was made for.
const OBJECT_TAGS: [&str; 5] = [
    "kubernetes.io/service-name",
    "service.k8s.aws/stack",
    "ingress.k8s.aws/stack",
    "gateway.k8s.aws.alb/stack",
    "gateway.k8s.aws.nlb/stack",
];
const POLL: Duration = Duration::from_secs(1);

type Object = (Collection<'static>, Value);

pub struct Release {
    kube: Kube,
    pools: Vec<Object>,
    balanced: Vec<Object>,
    claims: Vec<Object>,
    nodes: Vec<String>,
    all_nodes_go: bool,
}

/// Why this API server is not shown to be the cluster's. A context's name proves nothing.
pub async fn disproof(kube: &Kube, cluster: &Cluster, cloud: &dyn Cloud) -> Result<Option<Disproof>> {
    let is_its_endpoint = cluster.members.iter().any(|member| {
        let Detail::ControlPlane { endpoint, authority } = &member.detail else { return false };
        let pem = BASE64_STANDARD.decode(authority).unwrap_or_default();
        let pem: String = String::from_utf8_lossy(&pem).split_whitespace().collect();
        let same_authority =
            !kube.authority.is_empty() && kube.authority.iter().all(|der| pem.contains(&BASE64_STANDARD.encode(der)));
        same_authority && endpoint.trim_end_matches('/').eq_ignore_ascii_case(&kube.server)
    });
    if is_its_endpoint {
        return Ok(None);
    }
    let nodes: Vec<Node> = kube.list(NODES, &ListParams::default()).await?;
    let (own, others): (Vec<&Node>, Vec<&Node>) =
        nodes.iter().partition(|node| instance_of(node, cluster.members.iter()).is_some());
    // The Node of a terminated instance lingers.
    let ids: Vec<String> = others.iter().filter_map(|node| Some(node.instance()?.1.to_owned())).collect();
    let instances = cloud
        .kinds()
        .into_iter()
        .find(|kind| kind.role == Role::Instance)
        .filter(|_| !ids.is_empty() && !own.is_empty());
    let living = match instances {
        Some(kind) => cloud.list(kind, &Query::Ids(ids)).await?.resources,
        None => Vec::new(),
    };
    let is_gone = |node: &Node| {
        !own.is_empty()
            && node.instance().is_some_and(|(_, id)| living.iter().all(|it| it.id != id || it.state == State::Deleting))
    };
    Ok(match others.into_iter().find(|node| !is_gone(node)) {
        Some(node) => Some(Disproof::ForeignNode(node.metadata.name.clone())),
        None => nodes.is_empty().then_some(Disproof::NoNodes),
    })
}

/// Without a cloud provider, a Node tells only its address.
fn instance_of<'a>(node: &Node, mut resources: impl Iterator<Item = &'a Rc<Resource>>) -> Option<&'a Rc<Resource>> {
    resources.find(|it| match node.instance() {
        Some((_, id)) => it.id == id,
        None => {
            node.spec.provider_id.is_empty()
                && matches!(it.detail, Detail::Instance { private_address: Some(address), .. } if node.is_at(address))
        }
    })
}

fn known_as(view: &View, word: &str) -> Vec<Idx> {
    let inventory = &view.scan.inventory;
    inventory.all().filter(|&at| inventory[at].goes_by(word)).collect()
}

/// Whether the whole cluster goes, and whether all the machines do that the run is about.
fn machines_go(view: &View, whole: bool) -> (bool, bool) {
    let (inventory, verdicts) = (&view.scan.inventory, &view.verdicts);
    let machines =
        || verdicts.claims().all().filter(|&at| matches!(inventory[at].kind.role, Role::Instance | Role::ControlPlane));
    let all_go = machines().next().is_some() && machines().all(|at| verdicts.goes(at));
    (all_go && whole, all_go)
}

/// Whether deleting the object would have a controller delete nothing that the plan spares. While the cluster
/// lives on, its balancer must be seen to go.
fn may_unbalance(view: &View, object: &Value, cluster_goes: bool) -> bool {
    let (inventory, verdicts) = (&view.scan.inventory, &view.verdicts);
    let hosts = items(object, "/status/loadBalancer/ingress").iter().map(|entry| text(entry, "/hostname"));
    let hosts = hosts.chain(items(object, "/status/addresses").iter().map(|entry| text(entry, "/value")));
    let by_host = hosts.flat_map(|host| known_as(view, &host.to_lowercase()));
    let name = metadata(object).title();
    let by_tag =
        verdicts.claims().all().filter(|&at| OBJECT_TAGS.iter().any(|key| inventory[at].tag(key) == Some(&name)));
    let sees_balancers = inventory.incomplete_kinds().iter().all(|kind| kind.role != Role::Balancing);
    // With a balancer, its controller deletes the groups and target groups that it made for it.
    let made_for =
        |at| inventory.targets(at, Relation::Needs).filter(|&need| marks::is_controller_made(&inventory[need]));
    let reached: Vec<Idx> = by_host.chain(by_tag).flat_map(|at| made_for(at).chain([at])).collect();
    sees_balancers && (cluster_goes || !reached.is_empty()) && reached.into_iter().all(|at| verdicts.goes(at))
}

impl Release {
    /// Reads only. `with_claims`: `--data` lets data go.
    pub async fn plan(kube: Kube, view: &View, whole: bool, with_claims: bool, drain: bool) -> Result<Self> {
        let (cluster_goes, nodes_go) = machines_go(view, whole);
        let goes = |word: &str| known_as(view, word).first().is_some_and(|&at| view.verdicts.goes(at));
        let objects = async |from: Collection<'static>| {
            Ok(kube.all(from).await?.into_iter().map(|object| (from, object)).collect::<Vec<_>>())
        };
        let (mut pools, mut balanced, mut claims, mut nodes) =
            (Vec::new(), Vec::<Object>::new(), Vec::new(), Vec::new());
        for from in NODE_POOLS {
            if pools.is_empty() && nodes_go {
                pools = objects(from).await?;
            }
        }
        for from in [INGRESSES, GATEWAYS, SERVICES] {
            balanced.extend(objects(from).await?);
        }
        balanced.retain(|(from, object)| {
            (from.plural != SERVICES.plural || object["spec"]["type"] == "LoadBalancer")
                && may_unbalance(view, object, cluster_goes)
        });
        if with_claims {
            let volumes: Vec<Value> = kube.all(VOLUMES).await?;
            let disk = |volume| {
                [text(volume, "/spec/csi/volumeHandle"), text(volume, "/spec/awsElasticBlockStore/volumeID")].concat()
            };
            let to_delete: BTreeSet<&str> = volumes
                .iter()
                .filter(|volume| disk(volume).rsplit(['/', ':']).next().is_some_and(goes))
                .map(|volume| text(volume, "/metadata/name"))
                .collect();
            claims = objects(CLAIMS).await?;
            claims.retain(|(_, claim)| to_delete.contains(text(claim, "/spec/volumeName")));
        }
        if drain {
            let all: Vec<Node> = kube.list(NODES, &ListParams::default()).await?;
            nodes.extend(
                all.into_iter()
                    .filter(|node| {
                        instance_of(node, view.verdicts.going().map(|at| &view.scan.inventory[at])).is_some()
                    })
                    .map(|node| node.metadata.name),
            );
        }
        Ok(Self { kube, pools, balanced, claims, nodes, all_nodes_go: cluster_goes })
    }

    fn pool_change((_, pool): &Object, done: bool) -> Change {
        Change { id: metadata(pool).title(), deed: Deed::StopLaunching, done }
    }

    fn delete_change((from, object): &Object, done: bool) -> Change {
        Change { id: metadata(object).title(), deed: Deed::DeleteObject { plural: from.plural }, done }
    }

    fn drain_change(node: &str, done: bool) -> Change {
        Change { id: node.to_owned(), deed: Deed::Drain, done }
    }

    pub fn changes(&self) -> Vec<Change> {
        let pools = self.pools.iter().map(|pool| Self::pool_change(pool, false));
        let deletes = self.balanced.iter().chain(&self.claims).map(|object| Self::delete_change(object, false));
        pools.chain(deletes).chain(self.nodes.iter().map(|node| Self::drain_change(node, false))).collect()
    }

    /// Each stage waits at most `longest`. No finalizer is stripped: the teardown of AWS takes what is left.
    pub async fn run(&self, longest: Duration) -> Vec<(Change, Option<Trouble>)> {
        // Deleting a pool would end its nodes, and the controllers on them. A limit of nothing only stops new ones.
        // A static pool takes no limit but that of its nodes.
        let limit = |pool: &Value| json!({"spec": {"limits": {if pool["spec"]["replicas"].is_null() { "cpu" } else { "nodes" }: "0"}}});
        let mut results = join_all(self.pools.iter().map(async |pool| {
            let failure = self.kube.merge(pool.0, text(&pool.1, "/metadata/name"), &limit(&pool.1)).await.err();
            (Self::pool_change(pool, failure.is_none()), failure.map(Trouble::Call))
        }))
        .await;
        results.extend(join_all(self.balanced.iter().map(|object| self.delete(object, longest))).await);
        results.extend(join_all(self.nodes.iter().map(|node| self.drain(node, longest))).await);
        // A pod that still mounts a claim holds it for good, so only after a drain is it worth waiting.
        let for_claims = if self.nodes.is_empty() { longest.min(5 * POLL) } else { longest };
        results.extend(join_all(self.claims.iter().map(|claim| self.delete(claim, for_claims))).await);
        results
    }

    async fn delete(&self, target: &Object, longest: Duration) -> (Change, Option<Trouble>) {
        let (from, object) = target;
        let deleting = async {
            self.kube.delete(*from, &metadata(object)).await?;
            while !self.kube.is_gone(*from, &metadata(object)).await? {
                sleep(POLL).await;
            }
            Result::Ok(())
        };
        let trouble = match timeout(longest, deleting).await {
            Ok(result) => result.err().map(Trouble::Call),
            Err(_) => Some(Trouble::Finalizers(object["metadata"]["finalizers"].clone())),
        };
        (Self::delete_change(target, trouble.is_none()), trouble)
    }

    async fn drain(&self, node: &str, longest: Duration) -> (Change, Option<Trouble>) {
        let (options, record) = (
            Options {
                force: true,
                delete_emptydir_data: true,
                longest_grace: None,
                ignores_budgets: self.all_nodes_go,
            },
            Record::default(),
        );
        let trouble = match timeout(longest, Drain { kube: &self.kube, node, options, record: &record }.run()).await {
            Ok(Ok(true)) => None,
            Ok(Err(failure)) => Some(Trouble::Call(failure)),
            _ => Some(Trouble::Pods(pods_left(&record))),
        };
        (Self::drain_change(node, trouble.is_none()), trouble)
    }
}
