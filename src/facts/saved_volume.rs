//! What the description of a snapshot by `--snapshot-volumes` records.
//!
//! The cluster's name goes into no tag, since an ownership tag would let a later run delete the snapshot.

use crate::model::detail::{Disk, Saved};

const LONGEST_DESCRIPTION: usize = 255;
const BEFORE_CLUSTER: &str = " of cluster ";

pub fn describe(volume: &str, disk: &Disk, cluster: Option<&str>, run: &str) -> String {
    let numbers = [("iops", disk.iops), ("throughput", disk.throughput)];
    let numbers: String = numbers.iter().filter_map(|(key, number)| Some(format!(" {key}={}", (*number)?))).collect();
    let cluster = cluster.map(|name| format!("{BEFORE_CLUSTER}{name}")).unwrap_or_default();
    let (zone, volume_type) = (&disk.zone, &disk.volume_type);
    let text = format!(
        "Taken by teardown before it deleted {volume} (zone={zone} type={volume_type}{numbers} run={run}){cluster}"
    );
    text.chars().filter(char::is_ascii).take(LONGEST_DESCRIPTION).collect()
}

/// A snapshot by version 0.1 has only the cluster.
pub fn read(description: &str, size_gib: i32) -> Saved {
    let mut halves = description.splitn(2, BEFORE_CLUSTER);
    let (settings, cluster) = (halves.next().unwrap_or_default(), halves.next());
    let value = |key: &str| settings.split([' ', '(', ')']).find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
    let (text, number) = (|key| value(key).unwrap_or_default().to_owned(), |key| value(key)?.parse().ok());
    let disk = Disk {
        zone: text("zone"),
        volume_type: text("type"),
        size_gib,
        iops: number("iops"),
        throughput: number("throughput"),
    };
    Saved { disk, cluster: cluster.map(str::to_owned), run: value("run").map(str::to_owned) }
}

#[test]
fn a_description_of_each_version_is_read() {
    let disk =
        Disk { zone: "us-west-2a".into(), volume_type: "gp3".into(), size_gib: 8, iops: Some(4000), throughput: None };
    for cluster in [Some("a of cluster zone=b"), None] {
        let saved = Saved { disk: disk.clone(), cluster: cluster.map(str::to_owned), run: Some("3f9a".to_owned()) };
        assert_eq!(read(&describe("vol-1", &disk, cluster, "3f9a"), 8), saved);
    }
    let first = read("Taken by teardown before it deleted vol-1 of cluster ci-42", 8);
    assert_eq!(
        first,
        Saved { disk: Disk { size_gib: 8, ..Disk::default() }, cluster: Some("ci-42".to_owned()), run: None }
    );
}
