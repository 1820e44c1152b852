"""What AWS does and moto does not. Every test's account starts with these answers."""

from moto.cloudformation.models import cloudformation_backends
from moto.ec2.models import ec2_backends
from moto.events.models import events_backends

from emulator.calls import ACCOUNT
from emulator.makers import pairs
from emulator.services.tags import GLOBAL_REGION, global_resources

from .answers import error, reply, result


def fill(aws, regions):
    items = "".join(f"<item><regionName>{region}</regionName></item>" for region in regions)
    aws.teach("ec2:DescribeRegions", reply(f"<regionInfo>{items}</regionInfo>"))
    aws.teach("ec2:DescribePlacementGroups", reply(""))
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
