//! Amazon Resource Names, in any partition.

pub const EKS_CLUSTER: &str = "eks:cluster";
pub const IAM_ROLE: &str = "iam:role";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let parts: Vec<&str> = text.strip_prefix("arn:")?.splitn(5, ':').collect();
        let [partition, service, region, account, resource] = parts[..] else { return None };
        (partition.starts_with("aws") && !service.is_empty() && !resource.is_empty()).then_some(Self {
            partition,
            service,
            region,
            account,
            resource,
        })
    }

    /// Such as `ec2:subnet`.
    pub fn resource_type(&self) -> String {
        format!("{}:{}", self.service, self.split().0)
    }

    /// The resource's type and the rest, as in `subnet/subnet-1`. Buckets and queues have no type.
    pub fn split(&self) -> (&'a str, &'a str) {
        self.resource.split_once(['/', ':']).unwrap_or(("", self.resource))
    }
}

/// The last part of an ARN's path, or the text itself.
pub fn last_part(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}

/// The part of an ARN's path at this place: 1 is the cluster in `nodegroup/CLUSTER/NAME/ID`.
pub fn path_part(arn: &str, place: usize) -> &str {
    arn.split('/').nth(place).unwrap_or_default()
}
