use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 90,
    ..Kind::ec2("transit-gateway-attachment", "tgw-attach-", Role::Uplink, Found::InVpc)
        .known_as("ec2:transit-gateway-attachment", "EC2::TransitGatewayAttachment")
}
.linking_to(&[(Relation::Needs, &subnet::KIND)]);

const LIST: Op = Op::new("ec2", "DescribeTransitGatewayVpcAttachments").gone(&["InvalidAction"]);
const DELETE: Op = Op::new("ec2", "DeleteTransitGatewayVpcAttachment")
    .gone(&["InvalidTransitGatewayAttachmentID.NotFound"])
    .blocked(&["IncorrectState"]);

/// A route names the gateway, which has one attachment in the route's VPC.
pub fn alias(gateway: &str, vpc: &str) -> String {
    format!("{gateway}-in-{vpc}")
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "transit-gateway-attachment-id", "vpc-id");
    let request = || aws.ec2().describe_transit_gateway_vpc_attachments().max_results(1000);
    let attachments = ec2_list!(aws, LIST, filters, request(), transit_gateway_vpc_attachments)?;
    Ok(attachments
        .filter(|attachment| !ec2::is_state(attachment.state(), &["deleted", "failed", "rejected"]))
        .map(|attachment| {
            let mut resource = Resource {
                state: deleting_if(ec2::is_state(attachment.state(), &["deleting"])),
                created: time(attachment.creation_time()),
                monthly_usd: prices::TRANSIT_ATTACHMENT,
                ..ec2::record(&KIND, attachment.transit_gateway_attachment_id(), attachment.vpc_id(), attachment.tags())
            };
            resource.aliases.push(alias(&text(attachment.transit_gateway_id()), &text(attachment.vpc_id())));
            resource.link(Relation::Needs, &subnet::KIND, attachment.subnet_ids());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.ec2().delete_transit_gateway_vpc_attachment().transit_gateway_attachment_id(&owned.id).send()
    })
    .await
}
