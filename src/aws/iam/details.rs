//! The tags of all roles or all users, a page at a time.

use std::collections::BTreeMap;

use aws_sdk_iam::types::EntityType;

use crate::aws::prelude::*;

pub const READ: Op = iam::list("GetAccountAuthorizationDetails");

pub async fn tags(aws: &Aws, kind: &Kind) -> Result<BTreeMap<String, Tags>> {
    let request = aws.iam().get_account_authorization_details().max_items(1000);
    Ok(if *kind == iam_role::KIND {
        let roles = pages!(aws, READ, request.filter(EntityType::Role), role_detail_list, set_marker, marker)?;
        roles.iter().map(|role| (text(role.arn()), tags!(role.tags()))).collect()
    } else {
        let users = pages!(aws, READ, request.filter(EntityType::User), user_detail_list, set_marker, marker)?;
        users.iter().map(|user| (text(user.arn()), tags!(user.tags()))).collect()
    })
}
