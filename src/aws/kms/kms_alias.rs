use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    taggable: false,
    ..Kind::new("kms-alias", "kms", Role::Other, Found::Under(&kms_key::KIND)).known_as("kms:alias", "KMS::Alias")
};

pub const LIST: Op = Op::new("kms", "ListAliases");
pub const DELETE: Op = Op::new("kms", "DeleteAlias").gone(&["NotFoundException"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    all(aws).await
}

pub async fn all(aws: &Aws) -> Result<Vec<Resource>> {
    let aliases = pages!(aws, LIST, aws.kms().list_aliases().limit(100), aliases, set_marker, next_marker)?;
    Ok(aliases
        .iter()
        .filter(|alias| !text(alias.alias_name()).starts_with("alias/aws/"))
        .map(|alias| {
            let mut resource = Resource::named(&KIND, text(alias.alias_arn()), &text(alias.alias_name()));
            resource.link(Relation::DiesWith, &kms_key::KIND, alias.target_key_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    delete_named(aws, owned.api_name()).await
}

pub async fn delete_named(aws: &Aws, name: &str) -> Result<Reply> {
    aws.change(&DELETE, || aws.kms().delete_alias().alias_name(name).send()).await
}
