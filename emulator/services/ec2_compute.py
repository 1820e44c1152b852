"""Deleting instances, interfaces, addresses and volumes, and what stands in the way."""

from typing import Any

from .. import lifecycle
from ..calls import AwsError, Call, Json
from ..cloud import Region
from .ec2_kinds import ADDRESS, GROUP, INSTANCE, INTERFACE, LAUNCH_TEMPLATE, VOLUME
from .ec2_views import HYPERPLANE_TYPES, managed_attachment_id
from .registry import handles


def is_protected(instance: Any) -> bool:
    return str(instance.disable_api_termination).lower() == "true"


def _refuse_if_managed(eni: Any) -> None:
    if not eni.requester_managed:
        return
    if eni.interface_type in HYPERPLANE_TYPES:
        raise AwsError("OperationNotPermitted", "You are not allowed to manage 'ela-attach' attachments.")
    raise _not_yours()


def _not_yours() -> AwsError:
    return AwsError("AuthFailure", "You do not have permission to access the specified resource.")


def _state(state: Any) -> Json:
    return {"Code": state.code, "Name": state.name}


@handles("ec2", "TerminateInstances")
def _terminate_instances(region: Region, call: Call) -> Json:
    ids = call.need("InstanceIds")
    instances = [INSTANCE.get(region, instance_id) for instance_id in ids]
    if protected := next(filter(is_protected, instances), None):
        raise AwsError(
            "OperationNotPermitted",
            f"The instance '{protected.id}' may not be terminated. "
            "Modify its 'disableApiTermination' instance attribute and try again.",
        )
    changes = [
        {
            "InstanceId": instance.id,
            "PreviousState": _state(previous),
            "CurrentState": _state(instance._state),
        }
        for instance, previous in region.ec2.terminate_instances(ids)
    ]
    lifecycle.replace_members(region, ids)
    return {"TerminatingInstances": changes}


@handles("ec2", "ModifyInstanceAttribute")
def _modify_instance(region: Region, call: Call) -> Json | None:
    instance, params = INSTANCE.get(region, call.need("InstanceId")), call.params
    if "DisableApiTermination" in params:
        instance.disable_api_termination = params["DisableApiTermination"].get("Value", False)
    elif params.get("Attribute") == "disableApiTermination":
        instance.disable_api_termination = call.need("Value").lower() == "true"
    elif "Groups" in params:
        instance.nics[0]._group_set = [GROUP.get(region, group) for group in params["Groups"]]
    else:
        return None
    return {}


@handles("ec2", "StartInstances", "StopInstances", "RebootInstances")
def _refuse_if_terminating(region: Region, call: Call) -> None:
    for instance_id in call.need("InstanceIds"):
        if INSTANCE.get(region, instance_id).state in ("shutting-down", "terminated"):
            raise AwsError("IncorrectInstanceState", f"The instance '{instance_id}' is not in a valid state.")


@handles("ec2", "DetachNetworkInterface")
def _detach_interface(region: Region, call: Call) -> Json:
    attachment = call.need("AttachmentId")
    for eni in region.ec2.enis.values():
        if attachment == (managed_attachment_id(eni) if eni.requester_managed else eni.attachment_id):
            _refuse_if_managed(eni)
            if eni.device_index == 0:
                raise AwsError("OperationNotPermitted", "The network interface at device index 0 cannot be detached.")
            lifecycle.detach(region, eni)
            return {}
    raise AwsError("InvalidAttachmentID.NotFound", f"Interface attachment '{attachment}' does not exist.")


@handles("ec2", "DeleteNetworkInterface")
def _delete_interface(region: Region, call: Call) -> Json:
    eni = INTERFACE.get(region, call.need("NetworkInterfaceId"))
    _refuse_if_managed(eni)
    if eni.id in region.detaching:
        raise AwsError("InvalidParameterValue", f"Network interface '{eni.id}' is currently in use.")
    if eni.instance:
        raise AwsError("InvalidNetworkInterface.InUse", f"Interface: [{eni.id}] in use.")
    lifecycle.drop_interface(region, eni)
    return {}


@handles("ec2", "ModifyNetworkInterfaceAttribute")
def _modify_interface(region: Region, call: Call) -> Json | None:
    eni = INTERFACE.get(region, call.need("NetworkInterfaceId"))
    if eni.requester_managed:
        raise _not_yours()
    for group in call.params.get("Groups", []):
        GROUP.get(region, group)
    if attachment := call.params.get("Attachment"):
        eni.delete_on_termination = attachment.get("DeleteOnTermination", False)
        return {}
    return None


@handles("ec2", "DisassociateAddress")
def _disassociate_address(region: Region, call: Call) -> Json:
    association = call.need("AssociationId")
    address = next((a for a in region.ec2.addresses if a.association_id == association), None)
    if address is None:
        raise AwsError("InvalidAssociationID.NotFound", f"The association ID '{association}' does not exist")
    if address.eni.requester_managed:
        raise _not_yours()
    region.ec2.disassociate_address(association_id=association)
    return {}


@handles("ec2", "ReleaseAddress")
def _release_address(region: Region, call: Call) -> Json:
    address = ADDRESS.get(region, call.need("AllocationId"))
    if address.association_id:
        raise AwsError("InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")
    region.ec2.addresses.remove(address)
    region.ec2.tags.pop(address.id, None)
    return {}


@handles("ec2", "DetachVolume")
def _detach_volume(region: Region, call: Call) -> Json:
    volume = VOLUME.get(region, call.need("VolumeId"))
    if (held := volume.attachment) is None:
        raise AwsError("IncorrectState", f"Volume '{volume.id}' is in the 'available' state.")
    if held.device == held.instance.root_device_name and held.instance.state != "stopped":
        raise AwsError(
            "IncorrectState", f"Unable to detach root volume '{volume.id}' from instance '{held.instance.id}'"
        )
    region.ec2.detach_volume(volume.id, held.instance.id, held.device)
    return {
        "VolumeId": volume.id,
        "InstanceId": held.instance.id,
        "Device": held.device,
        "State": "detaching",
    }


@handles("ec2", "DeleteVolume")
def _delete_volume(region: Region, call: Call) -> Json:
    volume = VOLUME.get(region, call.need("VolumeId"))
    if volume.attachment:
        raise AwsError("VolumeInUse", f"Volume {volume.id} is currently attached to {volume.attachment.instance.id}")
    lifecycle.forget(region, region.ec2.volumes, volume.id)
    return {}


@handles("ec2", "DeleteLaunchTemplate")
def _delete_launch_template(region: Region, call: Call) -> Json:
    if name := call.params.get("LaunchTemplateName"):
        if name not in region.ec2.launch_template_name_to_ids:
            message = f"The specified launch template, with template name {name}, does not exist."
            raise AwsError("InvalidLaunchTemplateName.NotFoundException", message)
    else:
        name = LAUNCH_TEMPLATE.get(region, call.need("LaunchTemplateId")).name
    template = region.ec2.delete_launch_template(name, None)
    region.ec2.tags.pop(template.id, None)
    return {"LaunchTemplate": {"LaunchTemplateId": template.id, "LaunchTemplateName": name}}
