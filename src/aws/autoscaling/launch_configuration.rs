//! It cannot be tagged, so it is ours when every group that uses it is.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    taggable: false,
    ..Kind::new("launch-configuration", "autoscaling", Role::Attachable, Found::Listed)
        .known_as("autoscaling:launchConfiguration", "AutoScaling::LaunchConfiguration")
}
.linking_to(&[
    (Relation::Carries, &security_group::KIND),
    (Relation::Carries, &instance_profile::KIND),
    (Relation::Carries, &key_pair::KIND),
    (Relation::Carries, &image::KIND),
]);

const LIST: Op = Op::new("autoscaling", "DescribeLaunchConfigurations");
const DELETE: Op = Op::new("autoscaling", "DeleteLaunchConfiguration")
    .gone(&["ValidationError: not found"])
    .blocked(&["ResourceInUse", "ResourceContention"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let found =
        pages!(aws, LIST, aws.autoscaling().describe_launch_configurations().max_records(100), launch_configurations)?;
    Ok(found
        .iter()
        .map(|found| {
            let mut resource = Resource::named(
                &KIND,
                text(found.launch_configuration_arn()),
                &text(found.launch_configuration_name()),
            );
            resource.created = time(found.created_time());
            resource.link(Relation::Carries, &security_group::KIND, found.security_groups());
            resource.link(Relation::Carries, &instance_profile::KIND, found.iam_instance_profile());
            resource.link(Relation::Carries, &key_pair::KIND, found.key_name());
            resource.link(Relation::Carries, &image::KIND, found.image_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.autoscaling().delete_launch_configuration().launch_configuration_name(owned.api_name()).send()
    })
    .await
}
