use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind::ec2("key-pair", "key-", Role::Supply, Found::ByTag).known_as("ec2:key-pair", "EC2::KeyPair");

const LIST: Op = Op::new("ec2", "DescribeKeyPairs");
const DELETE: Op = Op::new("ec2", "DeleteKeyPair").gone(&["InvalidKeyPair.NotFound"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let reply = aws.call(&LIST, || aws.ec2().describe_key_pairs().send()).await?;
    Ok(reply
        .iter()
        .flat_map(|reply| reply.key_pairs())
        .map(|pair| Resource {
            name: pair.key_name.clone(),
            aliases: vec![text(pair.key_name())],
            created: time(pair.create_time()),
            ..ec2::record(&KIND, pair.key_pair_id(), None, pair.tags())
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_key_pair().key_name(owned.api_name()).send()).await
}
