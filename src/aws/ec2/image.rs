use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("image", "ami-", Role::Other, Found::ByTag)
    .known_as("ec2:image", "")
    .linking_to(&[(Relation::Needs, &snapshot::KIND)]);

const GONE: &[&str] = &["InvalidAMIID.NotFound", "InvalidAMIID.Unavailable"];
const LIST: Op = Op::new("ec2", "DescribeImages");
const UNPROTECT: Op = Op::new("ec2", "DisableImageDeregistrationProtection").gone(GONE);
const DEREGISTER: Op = Op::new("ec2", "DeregisterImage")
    .gone(GONE)
    .protected(&["InvalidParameterValue: protection", "OperationNotPermitted"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DEREGISTER, UNPROTECT, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe).unprotecting(unprotect)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "image-id", "");
    let images = ec2_list!(
        aws,
        LIST,
        filters,
        aws.ec2().describe_images().owners("self").include_disabled(true).max_results(1000),
        images
    )?;
    Ok(images
        .filter(|image| !ec2::is_state(image.state(), &["deregistered"]))
        .map(|image| {
            let mut resource = Resource {
                name: image.name.clone(),
                data: Some(Data::Backup),
                created: image.creation_date().and_then(|date| date.parse().ok()),
                protection: protected_if(
                    image.deregistration_protection().is_some_and(|setting| setting.starts_with("enabled")),
                ),
                ..ec2::record(&KIND, image.image_id(), None, image.tags())
            };
            if image.deregistration_protection().is_some_and(|setting| setting.starts_with("disabled-until")) {
                resource.hindrance = Some(Hindrance::DeregistrationCooldown);
            }
            resource.link(
                Relation::Needs,
                &snapshot::KIND,
                image.block_device_mappings().iter().filter_map(|mapping| mapping.ebs()?.snapshot_id()),
            );
            resource
        })
        .collect())
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&UNPROTECT, || aws.ec2().disable_image_deregistration_protection().image_id(&owned.id).send()).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DEREGISTER, || aws.ec2().deregister_image().image_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DEREGISTER, || aws.ec2().deregister_image().image_id(&owned.id).dry_run(true).send()).await
}
