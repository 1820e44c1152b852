use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind::ec2("prefix-list", "pl-", Role::Other, Found::ByTag).known_as("ec2:prefix-list", "EC2::PrefixList");

const LIST: Op = Op::new("ec2", "DescribeManagedPrefixLists");
const DELETE: Op = Op::new("ec2", "DeleteManagedPrefixList")
    .gone(&["InvalidPrefixListID.NotFound", "InvalidPrefixListId.NotFound"])
    .blocked(&["DependencyViolation", "IncorrectState"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let lists = pages!(aws, LIST, aws.ec2().describe_managed_prefix_lists().max_results(100), prefix_lists)?;
    Ok(lists
        .iter()
        .filter(|list| !ec2::is_state(list.state(), &["delete-complete"]))
        .map(|list| {
            let mut resource = ec2::record(&KIND, list.prefix_list_id(), None, list.tags());
            resource.name.clone_from(&list.prefix_list_name);
            resource.state = deleting_if(ec2::is_state(list.state(), &["delete-in-progress"]));
            ec2::note_owner(aws, &mut resource, list.owner_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_managed_prefix_list().prefix_list_id(&owned.id).send()).await
}
