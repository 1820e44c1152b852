use crate::aws::prelude::*;
use crate::model::relation::Relation;

pub static KIND: Kind = iam::kind("instance-profile", Role::Attachable)
    .known_as("iam:instance-profile", "IAM::InstanceProfile")
    .linking_to(&[(Relation::Carries, &iam_role::KIND)]);

const LIST: Op = iam::list("ListInstanceProfiles");
const READ_TAGS: Op = iam::op("GetInstanceProfile");
pub const REMOVE_ROLE: Op = iam::op("RemoveRoleFromInstanceProfile");
const DELETE: Op = iam::op("DeleteInstanceProfile");

pub async fn remove_role(aws: &Aws, profile: &str, role: &str) -> Result<Reply> {
    aws.change(&REMOVE_ROLE, || {
        aws.iam().remove_role_from_instance_profile().instance_profile_name(profile).role_name(role).send()
    })
    .await
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, REMOVE_ROLE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let profiles =
        pages!(aws, LIST, aws.iam().list_instance_profiles().max_items(1000), instance_profiles, set_marker, marker)?;
    Ok(profiles
        .iter()
        .map(|profile| {
            let mut resource = Resource {
                created: time(profile.create_date()),
                ..Resource::named(&KIND, profile.arn(), profile.instance_profile_name())
            };
            resource.link(Relation::Carries, &iam_role::KIND, profile.roles().iter().map(|role| role.arn()));
            resource
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let reply = aws
        .call(&READ_TAGS, || aws.iam().get_instance_profile().instance_profile_name(resource.api_name()).send())
        .await?;
    Ok(reply.and_then(|reply| reply.instance_profile).map(|profile| tags!(profile.tags())))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let delete = async || {
        aws.change(&DELETE, || aws.iam().delete_instance_profile().instance_profile_name(owned.api_name()).send()).await
    };
    strip_if_refused(delete, async || {
        for role in owned.links_out(Relation::Carries) {
            remove_role(aws, owned.api_name(), last_part(&role.other)).await?;
        }
        Ok(())
    })
    .await
}
