//! Edits and readings of Gardener's CloudProfiles and Shoots. Pure: each edit keeps all that it does not name.

use serde_json::{Value, json};

use super::{Collection, items, text};
use crate::input::values::Image;

const API: &str = "core.gardener.cloud/v1beta1";
pub const PROFILES: Collection = Collection::new(API, "cloudprofiles");
pub const NAMESPACED_PROFILES: Collection = Collection::new(API, "namespacedcloudprofiles");
pub const SHOOTS: Collection = Collection::new(API, "shoots");
pub const MACHINE_DEPLOYMENTS: Collection = Collection::new("machine.sapcloud.io/v1alpha1", "machinedeployments");
pub const MACHINES: Collection = Collection::new("machine.sapcloud.io/v1alpha1", "machines");
pub const OPERATION: &str = "gardener.cloud/operation";
pub const CONFIRM_DELETION: &str = "confirmation.gardener.cloud/deletion";

fn list_mut<'a>(object: &'a mut Value, pointer: &str) -> Option<&'a mut Vec<Value>> {
    object.pointer_mut(pointer)?.as_array_mut()
}

fn image_versions<'a>(profile: &'a mut Value, image: &Image) -> Option<&'a mut Vec<Value>> {
    let entry = list_mut(profile, "/spec/machineImages")?.iter_mut().find(|entry| entry["name"] == image.name)?;
    list_mut(entry, "/versions")
}

/// Sets a field, and makes the objects on the way to it. Null removes it.
pub fn set(object: &mut Value, path: &[&str], value: Value) {
    let (Some((key, rest)), Some(fields)) = (path.split_first(), object.as_object_mut()) else { return };
    match (rest.is_empty(), value.is_null()) {
        (true, true) => drop(fields.shift_remove(*key)),
        (true, false) => drop(fields.insert((*key).to_owned(), value)),
        (false, _) => set(fields.entry(*key).or_insert_with(|| json!({})), rest, value),
    }
}

/// An image goes with its last version, since Gardener refuses one that has none.
pub fn remove_versions(profile: &mut Value, images: &[Image], kubernetes: &[String]) {
    for image in images {
        if let Some(versions) = image_versions(profile, image)
            && let Some(at) = versions.iter().position(|entry| entry["version"] == image.version)
        {
            versions.remove(at);
            if versions.is_empty() {
                list_mut(profile, "/spec/machineImages")
                    .into_iter()
                    .for_each(|all| all.retain(|entry| entry["name"] != image.name));
            }
        }
    }
    if let Some(versions) = list_mut(profile, "/spec/kubernetes/versions") {
        versions.retain(|entry| !kubernetes.iter().any(|version| entry["version"] == *version));
    }
}

/// The first of these that the profile itself does not list, or that has a `lifecycle` in place of the two fields.
pub fn unsettable(profile: &Value, images: &[Image], kubernetes: &[String]) -> Option<String> {
    let is_settable = |versions: &[Value], version: &str| {
        versions.iter().any(|entry| entry["version"] == version && entry["lifecycle"].is_null())
    };
    let has = |image: &&Image| {
        items(profile, "/spec/machineImages")
            .iter()
            .any(|entry| entry["name"] == image.name && is_settable(items(entry, "/versions"), &image.version))
    };
    let image = images.iter().find(|image| !has(image)).map(|image| format!("{}:{}", image.name, image.version));
    image.or(kubernetes
        .iter()
        .find(|version| !is_settable(items(profile, "/spec/kubernetes/versions"), version))
        .map(|version| format!("Kubernetes {version}")))
}

/// What is not given is cleared.
pub fn set_lifecycle(
    profile: &mut Value,
    images: &[Image],
    kubernetes: &[String],
    expires: Option<&str>,
    classification: Option<&str>,
) {
    let update = |versions: Option<&mut Vec<Value>>, version: &str| {
        for entry in versions.into_iter().flatten().filter(|entry| entry["version"] == version) {
            set(entry, &["expirationDate"], json!(expires));
            set(entry, &["classification"], json!(classification));
        }
    };
    for image in images {
        update(image_versions(profile, image), &image.version);
    }
    for version in kubernetes {
        update(list_mut(profile, "/spec/kubernetes/versions"), version);
    }
}

/// In every worker pool, or in the one named.
pub fn set_image(shoot: &mut Value, image: &Image, pool: Option<&str>) {
    for worker in list_mut(shoot, "/spec/provider/workers")
        .into_iter()
        .flatten()
        .filter(|worker| pool.is_none_or(|pool| worker["name"] == pool))
    {
        set(worker, &["machine", "image", "name"], json!(image.name));
        set(worker, &["machine", "image", "version"], json!(image.version));
    }
}

pub fn annotate(object: &mut Value, key: &str, value: &str) {
    set(object, &["metadata", "annotations", key], json!(value));
}

/// The profile's name, and whether it is a namespaced one.
pub fn profile_of(shoot: &Value) -> (&str, bool) {
    match text(shoot, "/spec/cloudProfile/name") {
        "" => (text(shoot, "/spec/cloudProfileName"), false),
        name => (name, text(shoot, "/spec/cloudProfile/kind") == "NamespacedCloudProfile"),
    }
}

/// Each worker pool's image, as `NAME:VERSION`.
pub fn images_of(shoot: &Value) -> Vec<String> {
    let image = |worker| format!("{}:{}", text(worker, "/machine/image/name"), text(worker, "/machine/image/version"));
    items(shoot, "/spec/provider/workers").iter().map(image).collect()
}

/// What Gardener last did with it, in words.
pub fn progress_of(shoot: &Value) -> String {
    let operation = &shoot["status"]["lastOperation"];
    let codes: Vec<&str> = items(shoot, "/status/lastErrors")
        .iter()
        .flat_map(|error| items(error, "/codes"))
        .filter_map(Value::as_str)
        .collect();
    let (kind, state, percent) =
        (text(operation, "/type"), text(operation, "/state"), operation["progress"].as_u64().unwrap_or(0));
    format!("{kind} {state} {percent}%: {} {}", text(operation, "/description"), codes.join(" ")).trim().to_owned()
}

pub fn delete_has_failed(shoot: &Value) -> bool {
    // A retry raises the generation, and the old failure shows until Gardener has seen that.
    let generation = |pointer: &str| shoot.pointer(pointer).and_then(Value::as_u64);
    let is_retrying = generation("/status/observedGeneration")
        .is_some_and(|observed| Some(observed) < generation("/metadata/generation"));
    text(shoot, "/status/lastOperation/type") == "Delete"
        && text(shoot, "/status/lastOperation/state") == "Failed"
        && !is_retrying
}
