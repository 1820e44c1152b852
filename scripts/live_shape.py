"""A small cluster's shape in a real account: how to make it, see it and remove it without teardown."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

# Dollars an hour at us-east-1's list prices: a t3.micro, a NAT gateway, its address and a network balancer.
HOURLY_COST = 0.0104 + 0.045 + 0.005 + 0.0225
ENDED = ("terminated", "deleted")
TRUST = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}


@dataclass
class Thing:
    kind: str
    id: str
    delete: Callable[[], Any]
    # Its description, or nothing once it is gone.
    read: Callable[[], Any]

    def state(self) -> Any:
        try:
            return self.read() or None
        except ClientError as error:
            if any(word in code_of(error) for word in ("NotFound", "NoSuchEntity", "NonExistent", "DoesNotExist")):
                return None
            raise


def code_of(error: ClientError) -> str:
    return str(error.response["Error"]["Code"])


def retrying(call: Callable[[], Any], seconds: float = 120) -> Any:
    """What was made a moment ago may not be known to the next call yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return call()
        except ClientError as error:
            if "NotFound" not in code_of(error) or time.monotonic() > deadline:
                raise
            time.sleep(2)


class Shape:
    def __init__(self, session: Any, name: str) -> None:
        self.name = name
        self.things: list[Thing] = []
        self.ec2, self.elb, self.iam, self.sqs = map(session.client, ("ec2", "elbv2", "iam", "sqs"))
        self.marks = {f"kubernetes.io/cluster/{name}": "owned"}
        self.tags = [{"Key": key, "Value": value} for key, value in self.marks.items()]

    def first(self, kind: str) -> Thing:
        return next(thing for thing in self.things if thing.kind == kind)

    def _ec2(self, kind: str, key: str, create: str, delete: str, describe: str, **params: Any) -> str:
        """Makes an EC2 resource whose calls all name it by `key`."""
        spec = [{"ResourceType": kind, "Tags": self.tags}]
        made = retrying(lambda: getattr(self.ec2, create)(TagSpecifications=spec, **params))
        found = next(it[key] for it in (made, *made.values()) if isinstance(it, dict) and key in it)

        def read() -> Any:
            reply = getattr(self.ec2, describe)(**{f"{key}s": [found]})
            listed = next(it for it in reply.values() if isinstance(it, list))
            return [it for it in listed if it.get("State") not in ENDED]

        self.things.append(Thing(kind, found, lambda: getattr(self.ec2, delete)(**{key: found}), read))
        return str(found)

    def _plain(self, kind: str, key: str, **params: Any) -> str:
        word = kind.replace("-", "_").replace("natgateway", "nat_gateway")
        return self._ec2(kind, key, f"create_{word}", f"delete_{word}", f"describe_{word}s", **params)

    def make(self, image: str, zone: str) -> None:
        vpc = self._plain("vpc", "VpcId", CidrBlock="10.77.0.0/16")
        subnet = self._plain("subnet", "SubnetId", VpcId=vpc, CidrBlock="10.77.0.0/24", AvailabilityZone=zone)
        self._gateway(vpc)
        group = self._plain("security-group", "GroupId", GroupName=self.name, Description="live check", VpcId=vpc)
        address = self._ec2("elastic-ip", "AllocationId", "allocate_address", "release_address", "describe_addresses")
        self._plain("natgateway", "NatGatewayId", SubnetId=subnet, AllocationId=address)
        self._plain("volume", "VolumeId", Size=1, AvailabilityZone=zone)
        self._instance(image, subnet, group)
        self._balancer(subnet)
        self._iam_and_queue()

    def _gateway(self, vpc: str) -> None:
        gateway = self._plain("internet-gateway", "InternetGatewayId")

        def delete() -> None:
            with suppress(ClientError):
                self.ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
            self.ec2.delete_internet_gateway(InternetGatewayId=gateway)

        self.things[-1].delete = delete
        retrying(lambda: self.ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc))

    def _instance(self, image: str, subnet: str, group: str) -> None:
        params = {"ImageId": image, "InstanceType": "t3.micro", "SubnetId": subnet, "SecurityGroupIds": [group]}
        spec = [{"ResourceType": "instance", "Tags": self.tags}]
        made = retrying(lambda: self.ec2.run_instances(MinCount=1, MaxCount=1, TagSpecifications=spec, **params))
        ids = [made["Instances"][0]["InstanceId"]]

        def read() -> Any:
            found = self.ec2.describe_instances(InstanceIds=ids)["Reservations"]
            return [it for group in found for it in group["Instances"] if it["State"]["Name"] not in ENDED]

        self.things.append(Thing("instance", ids[0], lambda: self.ec2.terminate_instances(InstanceIds=ids), read))

    def _balancer(self, subnet: str) -> None:
        params = {"Name": self.name, "Type": "network", "Scheme": "internal", "Subnets": [subnet], "Tags": self.tags}
        arn = retrying(lambda: self.elb.create_load_balancer(**params))["LoadBalancers"][0]["LoadBalancerArn"]
        self.things.append(
            Thing(
                "load-balancer",
                arn,
                lambda: self.elb.delete_load_balancer(LoadBalancerArn=arn),
                lambda: self.elb.describe_load_balancers(LoadBalancerArns=[arn])["LoadBalancers"],
            )
        )

    def _iam_and_queue(self) -> None:
        role, trust = {"RoleName": self.name}, json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
        self.iam.create_role(**role, AssumeRolePolicyDocument=trust, Tags=self.tags)
        self.things.append(
            Thing("role", self.name, lambda: self.iam.delete_role(**role), lambda: [self.iam.get_role(**role)["Role"]])
        )
        profile = {"InstanceProfileName": self.name}
        self.iam.create_instance_profile(**profile, Tags=self.tags)
        self.things.append(
            Thing(
                "instance-profile",
                self.name,
                lambda: self.iam.delete_instance_profile(**profile),
                lambda: [self.iam.get_instance_profile(**profile)["InstanceProfile"]],
            )
        )
        queue = {"QueueUrl": self.sqs.create_queue(QueueName=self.name, tags=self.marks)["QueueUrl"]}
        self.things.append(
            Thing(
                "queue",
                self.name,
                lambda: self.sqs.delete_queue(**queue),
                lambda: [{"Tags": self.sqs.list_queue_tags(**queue).get("Tags")}],
            )
        )

    def fingerprint(self) -> dict[str, Any]:
        """What must not change about a bystander."""
        stable = ("Tags", "Attachments", "IpPermissionsEgress", "SubnetId", "VpcId")
        return {
            f"{thing.kind} {thing.id}": [{key: it.get(key) for key in stable} for it in thing.state() or []]
            for thing in self.things
        }

    def left(self) -> list[Thing]:
        return [thing for thing in self.things if thing.state()]

    def remove(self, seconds: float) -> list[Thing]:
        """Tries all again and again, the newest first. Returns what would not go."""
        deadline, left = time.monotonic() + seconds, self.things
        while left and time.monotonic() < deadline:
            for thing in reversed(left):
                with suppress(ClientError):
                    thing.delete()
            with suppress(ClientError):
                left = self.left()
            time.sleep(5 if left else 0)
        return left
