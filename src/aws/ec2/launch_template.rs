use base64::prelude::{BASE64_STANDARD, Engine};

use crate::aws::prelude::*;
use crate::aws::s3::bucket;

pub static KIND: Kind = Kind::ec2("launch-template", "lt-", Role::Other, Found::ByTag)
    .known_as("ec2:launch-template", "EC2::LaunchTemplate")
    .linking_to(&[
        (Relation::Carries, &security_group::KIND),
        (Relation::Carries, &instance_profile::KIND),
        (Relation::Carries, &key_pair::KIND),
        (Relation::Carries, &image::KIND),
        (Relation::Carries, &placement_group::KIND),
        (Relation::Carries, &kms_key::KIND),
        (Relation::Carries, &kms_alias::KIND),
    ]);

const LIST: Op = Op::new("ec2", "DescribeLaunchTemplates");
const LIST_VERSIONS: Op = Op::new("ec2", "DescribeLaunchTemplateVersions").gone(&["InvalidLaunchTemplateId.NotFound"]);
const DELETE: Op = Op::new("ec2", "DeleteLaunchTemplate")
    .gone(&["InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, LIST_VERSIONS];
    Deleter::new(&KIND, OPS, list, delete).reading_links(read_links)
}

pub async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    // It has no filter by id.
    let templates = ec2::with_managed(aws, async |managed| {
        pages!(
            aws,
            LIST,
            aws.ec2().describe_launch_templates().set_include_managed_resources(managed).max_results(200),
            launch_templates
        )
    });
    Ok(templates
        .await?
        .iter()
        .map(|template| {
            let mut resource = ec2::record(&KIND, template.launch_template_id(), None, template.tags());
            resource.name.clone_from(&template.launch_template_name);
            resource.aliases.extend(template.launch_template_name.clone());
            let by_karpenter = resource.api_name().starts_with("karpenter.k8s.aws/");
            let by_eks = resource.tag("eks:nodegroup-name").is_some();
            resource.kubernetes_sign = (by_karpenter || by_eks).then_some("made by Karpenter or for a node group");
            resource.created = time(template.create_time());
            ec2::note_operator(aws, &mut resource, template.operator());
            resource
        })
        .collect())
}

/// Of every version, since a launcher may name any.
async fn read_links(aws: &Aws, template: &Resource) -> Result<Vec<Link>> {
    let request = aws.ec2().describe_launch_template_versions().launch_template_id(&template.id).max_results(200);
    let versions = ec2::with_managed(aws, async |managed| {
        pages!(aws, LIST_VERSIONS, request.clone().set_include_managed_resources(managed), launch_template_versions)
    });
    let versions = versions.await?;
    Ok(links_of(template, |resource| {
        for data in versions.iter().filter_map(|version| version.launch_template_data()) {
            let of_interfaces = data.network_interfaces().iter().flat_map(|interface| interface.groups());
            resource.link(
                Relation::Carries,
                &security_group::KIND,
                data.security_group_ids().iter().chain(of_interfaces),
            );
            resource.link(
                Relation::Carries,
                &instance_profile::KIND,
                data.iam_instance_profile().into_iter().flat_map(|profile| [profile.arn(), profile.name()]).flatten(),
            );
            resource.link(Relation::Carries, &key_pair::KIND, data.key_name());
            let placement = data.placement().and_then(|it| it.group_id().or(it.group_name()));
            resource.link(Relation::Carries, &placement_group::KIND, placement);
            for disk in data.block_device_mappings().iter().filter_map(|mapping| mapping.ebs()) {
                kms::link_key(resource, Relation::Carries, disk.kms_key_id());
            }
            resource.link(Relation::ReadsFrom, &bucket::KIND, data.user_data().and_then(state_store));
            resource.link(Relation::Carries, &image::KIND, data.image_id().filter(|id| image::KIND.has_id(id)));
        }
    }))
}

/// Where kOps keeps the cluster's state, if a node's start-up script says so in plain text.
fn state_store(user_data: &str) -> Option<String> {
    let script = String::from_utf8(BASE64_STANDARD.decode(user_data).ok()?).ok()?;
    script
        .lines()
        .find_map(|line| line.strip_prefix("ConfigBase: "))
        .map(|url| url.trim().to_owned())
        .filter(|url| url.starts_with("s3://"))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_launch_template().launch_template_id(&owned.id).send()).await
}
