use crate::aws::prelude::*;

/// All are listed, because eksctl's has no tag.
pub static KIND: Kind =
    Kind::ec2("key-pair", "key-", Role::Attachable, Found::Listed).known_as("ec2:key-pair", "EC2::KeyPair");

const LIST: Op = Op::new("ec2", "DescribeKeyPairs");
const DELETE: Op = Op::new("ec2", "DeleteKeyPair").gone(&["InvalidKeyPair.NotFound"]);

/// eksctl imports a public key, untagged, as `eksctl-CLUSTER[-nodegroup-NAME]-FINGERPRINT`.
fn imported_for(name: &str) -> Option<&str> {
    let (rest, fingerprint) = name
        .strip_prefix("eksctl-")?
        .split_once(':')
        .and_then(|(start, _)| start.rfind('-'))
        .map(|at| name["eksctl-".len()..].split_at(at))?;
    let pairs: Vec<&str> = fingerprint[1..].split(':').collect();
    let is_fingerprint = pairs.len() >= 16
        && pairs.iter().all(|pair| pair.len() == 2 && pair.bytes().all(|byte| byte.is_ascii_hexdigit()));
    // With the word twice, either part could be the cluster's name.
    (is_fingerprint && rest.matches("-nodegroup-").count() < 2)
        .then(|| rest.split_once("-nodegroup-").map_or(rest, |(cluster, _)| cluster))
}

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
            weak_owner_names: pair.key_name().and_then(imported_for).map(str::to_owned).into_iter().collect(),
            ..ec2::record(&KIND, pair.key_pair_id(), None, pair.tags())
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_key_pair().key_name(owned.api_name()).send()).await
}
