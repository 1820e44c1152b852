use super::prelude::*;

pub static KIND: Kind = Kind {
    users: &["instance"],
    ..iam::kind("instance-profile", Role::Supply).known_as("iam:instance-profile", "IAM::InstanceProfile")
};

const LIST: Op = iam::op("ListInstanceProfiles");
const READ_TAGS: Op = iam::op("GetInstanceProfile");
pub const REMOVE_ROLE: Op = iam::op("RemoveRoleFromInstanceProfile");
const DELETE: Op = iam::op("DeleteInstanceProfile");

pub async fn remove_role(aws: &Aws, profile: &str, role: &str) -> Result<Reply> {
    aws.change(&REMOVE_ROLE, || {
        aws.iam().remove_role_from_instance_profile().instance_profile_name(profile).role_name(role).send()
    })
    .await
}

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, REMOVE_ROLE, LIST, READ_TAGS]
    }

    async fn list(&self, aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
        let profiles = pages!(
            aws,
            LIST,
            aws.iam().list_instance_profiles().max_items(1000),
            instance_profiles,
            set_marker,
            marker
        )?;
        Ok(profiles
            .iter()
            .map(|profile| {
                let mut resource = Resource {
                    created: time(profile.create_date()),
                    ..Resource::named(&KIND, profile.arn(), profile.instance_profile_name())
                };
                resource.link(Tie::Carries, &iam_role::KIND, profile.roles().iter().map(|role| role.arn()));
                resource
            })
            .collect())
    }

    async fn read_tags(&self, aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
        let reply = aws
            .call(&READ_TAGS, || aws.iam().get_instance_profile().instance_profile_name(resource.api_name()).send())
            .await?;
        Ok(reply.and_then(|reply| reply.instance_profile).map(|profile| tags!(profile.tags())))
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        for role in owned.links.iter().filter(|link| link.tie == Tie::Carries) {
            remove_role(aws, owned.api_name(), last_part(&role.other)).await?;
        }
        aws.change(&DELETE, || aws.iam().delete_instance_profile().instance_profile_name(owned.api_name()).send()).await
    }
}
