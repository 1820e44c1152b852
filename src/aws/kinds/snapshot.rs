use super::prelude::*;

pub static KIND: Kind = Kind {
    users: &["image"],
    ..Kind::ec2("snapshot", "snap-", Role::Other, Found::ByTag).known_as("ec2:snapshot", "")
};

const LIST: Op = Op::new("ec2", "DescribeSnapshots");
const DELETE: Op =
    Op::new("ec2", "DeleteSnapshot").gone(&["InvalidSnapshot.NotFound"]).blocked(&["InvalidSnapshot.InUse"]);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST]
    }

    async fn list(&self, aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
        let filters = ec2::filters(query, "snapshot-id", "");
        Ok(ec2_list!(
            aws,
            LIST,
            filters,
            aws.ec2().describe_snapshots().owner_ids("self").max_results(1000),
            snapshots
        )?
        .map(|snapshot| {
            let mut resource = Resource {
                data: Some(Data::Backup),
                created: time(snapshot.start_time()),
                monthly_usd: f64::from(snapshot.volume_size().unwrap_or(0)) * prices::SNAPSHOT_GB,
                ..ec2::record(&KIND, snapshot.snapshot_id(), None, snapshot.tags())
            };
            resource.link(Tie::Needs, &kms_key::KIND, snapshot.kms_key_id());
            resource
        })
        .collect())
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.ec2().delete_snapshot().snapshot_id(&owned.id).send()).await
    }
}
