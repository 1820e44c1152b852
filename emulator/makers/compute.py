"""Instances, their volumes, and what launches them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from .base import Base, Subnets, Tags, for_backend, fresh, listed, locked, pairs

IMAGE, INSTANCE_TYPE = "ami-12345678", "m5.large"
DATA_DEVICES = [f"/dev/xvd{letter}" for letter in "fghijklmnop"]


class Compute(Base):
    @locked
    def instance(
        self,
        subnet: str,
        tags: Tags = None,
        groups: Sequence[str] = (),
        born: datetime | None = None,
        *,
        public: bool = False,
        stopped: bool = False,
        KeyName: str | None = None,
        IamInstanceProfile: Mapping[str, str] | None = None,
    ) -> str:
        """An instance with its primary interface and root volume, which are untagged and are deleted with it."""
        instance = self.backend.run_instances(
            IMAGE,
            1,
            None,
            [],
            subnet_id=subnet,
            security_group_ids=[*groups],
            instance_type=INSTANCE_TYPE,
            is_instance_type_default=True,  # or moto would look for the type among all that the region offers
            region_name=self.region,
            associate_public_ip=public or None,  # None leaves it to the subnet
            key_name=KeyName,
        ).instances[0]
        instance.nics[0].delete_on_termination = True  # as in AWS
        if IamInstanceProfile:
            self.backend.associate_iam_instance_profile(instance.id, iam_instance_profile_arn=IamInstanceProfile["Arn"])
        if born:
            instance.launch_time = born
        if stopped:
            instance.stop()
        return self.tag(instance.id, tags)

    @locked
    def data_volume(
        self, /, tags: Tags = None, host: str | None = None, born: datetime | None = None, **more: Any
    ) -> str:
        """`host` is the instance that it is attached to, and that it outlives."""
        instance = self.backend.get_instance(host) if host else None
        zone = instance.availability_zone if instance else self.region + "a"
        volume = self.backend.create_volume(10, zone, **for_backend(more))
        if instance:
            device = next(it for it in DATA_DEVICES if it not in instance.block_device_mapping)
            self.backend.attach_volume(volume.id, host, device)
        if born:
            volume.create_time = born
        return self.tag(volume.id, tags)

    def volume(self, tags: Tags = None, host: str | None = None, born: datetime | None = None, **more: Any) -> str:
        """With tags, an etcd volume, which goes with its cluster unless they are a PersistentVolume's."""
        return self.data_volume(tags and {**tags, "k8s.io/etcd/main": "a"}, host, born, **more)

    @locked
    def template(self, /, tags: Tags = None, *, name: str | None = None, **more: Any) -> str:
        """A launch template's id. `more` goes into its data."""
        data = {"ImageId": IMAGE, "InstanceType": INSTANCE_TYPE, **more}
        marks = {"launch-template": dict(tags or {})}
        return str(self.backend.create_launch_template(name or fresh("template"), None, data, marks).id)

    def scaling_group(
        self,
        subnets: Subnets,
        tags: Tags = None,
        *,
        name: str | None = None,
        size: int = 1,
        propagate_tags: bool = False,
        template: str | None = None,
        **more: Any,
    ) -> str:
        """An Auto Scaling group's name. If neither `template` nor `more` says what to launch, a template is made."""
        name = name or fresh("nodes")
        if template or not more:
            more["LaunchTemplate"] = {"LaunchTemplateId": template or self.template(tags), "Version": "$Latest"}
        self.client("autoscaling").create_auto_scaling_group(
            AutoScalingGroupName=name,
            MinSize=size,
            MaxSize=size,
            VPCZoneIdentifier=",".join(listed(subnets)),
            Tags=[{**tag, "PropagateAtLaunch": propagate_tags} for tag in pairs(tags)],
            **more,
        )
        return name
