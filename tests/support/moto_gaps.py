"""What AWS does and moto does not. Every test's account starts with these answers."""

from moto.cloudformation.models import cloudformation_backends
from moto.ec2.models import ec2_backends
from moto.eks.models import eks_backends
from moto.events.models import events_backends
from moto.iam.models import iam_backends

from emulator.calls import ACCOUNT
from emulator.makers import pairs
from emulator.services.tags import GLOBAL_REGION, global_resources

from .answers import error, reply, result

# With the four open ones, the 17 regions that every account has. Control Tower closes these.
CLOSED_REGIONS = [
    *(f"ap-{it}" for it in ("northeast-1", "northeast-2", "northeast-3", "south-1", "southeast-1", "southeast-2")),
    *("ca-central-1", "eu-central-1", "eu-north-1", "eu-west-2", "eu-west-3", "sa-east-1", "us-west-1"),
]
CALLER = f"arn:aws:sts::{ACCOUNT}:assumed-role/AWSReservedSSO_AdministratorAccess_0123456789abcdef/tester"


def closed_by_scp(call):
    """EKS alone does not say which kind of policy it was."""
    if call.action.startswith("eks:"):
        return error("AccessDeniedException", f"{CALLER} is not authorized with an explicit deny", 403)(call)
    code = "UnauthorizedOperation" if call.action.startswith("ec2:") else "AccessDenied"
    return error(code, f"{CALLER} is not authorized with an explicit deny in a service control policy", 403)(call)


def fill(aws, regions):
    identity = result(f"<Account>{ACCOUNT}</Account><Arn>{CALLER}</Arn>")
    aws.teach("sts:GetCallerIdentity", identity, when=lambda call: call.key == "testing")
    items = "".join(f"<item><regionName>{region}</regionName></item>" for region in [*regions, *CLOSED_REGIONS])
    aws.teach("ec2:DescribeRegions", reply(f"<regionInfo>{items}</regionInfo>"))
    aws.teach("ec2:DescribePlacementGroups", reply(""))
    aws.teach("ec2:GetEbsDefaultKmsKeyId", reply("<kmsKeyId>alias/aws/ebs</kmsKeyId>"))
    aws.teach("ec2:DescribeVpcEndpointConnections", reply(""))
    aws.teach("ec2:DescribeSecurityGroupVpcAssociations", reply(""))
    aws.teach("elasticfilesystem:DescribeReplicationConfigurations", error("ReplicationNotFound", status=404))
    aws.teach("route53:GetDNSSEC", reply(""))
    aws.teach("iam:ListServiceSpecificCredentials", result(""))
    aws.teach("cloudformation:ListImports", error("ValidationError", "Export 'x' is not imported by any stack."))
    aws.teach("cloudformation:UpdateTerminationProtection", _lift_protection)
    aws.teach("ec2:DescribeVolumes", lambda call: _show_delete_on_termination(aws))
    aws.teach("tag:GetResources", _search_rules, when=lambda call: ":rule/" in call.text)
    aws.teach(
        "tag:GetResources", _search_global, when=lambda call: ":" in call.params.get("ResourceTypeFilters", [""])[0]
    )
    aws.teach("kms:DeleteAlias", reply({}), after=True)  # moto answers `null`
    for name in ("Addons", "AccessEntries", "Capabilities", "PodIdentityAssociations"):
        aws.teach(f"eks:List{name}", reply({}))
    aws.teach("eks:DeleteNodegroup", _delete_profile_of_nodes)
    aws.teach("*", closed_by_scp, when=lambda call: call.region in CLOSED_REGIONS)


def _delete_profile_of_nodes(call):
    cluster_name, _, group_name = call.parsed.request.target.split("/")[-3:]
    cluster = eks_backends[ACCOUNT][call.region].clusters.get(cluster_name)
    if cluster and (group := cluster.nodegroups.get(group_name)):
        iam_backends[ACCOUNT]["aws"].instance_profiles.pop(f"eks-{group.arn.rpartition('/')[2]}", None)


def _lift_protection(call):
    if not (stack := cloudformation_backends[ACCOUNT][call.region].stacks.get(call.params["StackName"])):
        return error("ValidationError", "Stack does not exist")(call)
    stack.enable_termination_protection = call.params["EnableTerminationProtection"]
    return reply("<UpdateTerminationProtectionResult/>")(call)


def _show_delete_on_termination(aws):
    """moto shows it on the instance, and not on the volume's attachment as AWS also does."""
    with aws.lock:
        for backend in (it for account in ec2_backends.values() for it in account.values()):
            for instance in backend.all_instances():
                for disk in instance.block_device_mapping.values():
                    if (volume := backend.volumes.get(disk.volume_id)) and volume.attachment:
                        volume.attachment.delete_on_termination = disk.delete_on_termination


def _search_global(call):
    """moto's tag search lacks most of what AWS shows in the global region."""
    found = global_resources() if call.region == GLOBAL_REGION else []
    rows = [
        {"ResourceARN": arn, "Tags": pairs(tags)}
        for arn, kind, tags in found
        if tags and kind in call.params["ResourceTypeFilters"]
    ]
    return reply({"ResourceTagMappingList": rows})(call)


def _search_rules(call):
    """moto's tag search leaves out EventBridge."""
    tagger = events_backends[ACCOUNT][call.region].tagger
    rows = [{"ResourceARN": it, **tagger.list_tags_for_resource(it)} for it in call.params["ResourceARNList"]]
    return reply({"ResourceTagMappingList": rows})(call)
