use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("launch-template", "lt-", Role::Other, Found::ByTag)
    .known_as("ec2:launch-template", "EC2::LaunchTemplate");

const LIST: Op = Op::new("ec2", "DescribeLaunchTemplates");
const DELETE: Op = Op::new("ec2", "DeleteLaunchTemplate")
    .gone(&["InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    // It has no filter by id.
    let request = aws.ec2().describe_launch_templates().include_managed_resources(true).max_results(200);
    Ok(pages!(aws, LIST, request, launch_templates)?
        .iter()
        .map(|template| {
            let mut resource = ec2::record(&KIND, template.launch_template_id(), None, template.tags());
            resource.name.clone_from(&template.launch_template_name);
            resource.aliases.extend(template.launch_template_name.clone());
            resource.created = time(template.create_time());
            ec2::note_operator(aws, &mut resource, template.operator());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_launch_template().launch_template_id(&owned.id).send()).await
}
