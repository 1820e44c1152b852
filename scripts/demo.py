"""Make two clusters in moto, remove one with the real binary, and compare the other before and after."""

import argparse
import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import boto3
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.server import ThreadedMotoServer

import picture

CLUSTER, NEIGHBOUR = "ci-42", "ci-421"


def make_cluster(name: str) -> None:
    ec2, elb = boto3.client("ec2"), boto3.client("elbv2")
    owned = [{"Key": f"kubernetes.io/cluster/{name}", "Value": "owned"}]
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    group = ec2.create_security_group(GroupName="nodes", Description="nodes", VpcId=vpc)["GroupId"]
    image = ec2.describe_images()["Images"][0]["ImageId"]
    nodes = ec2.run_instances(
        ImageId=image, InstanceType="m5.large", MinCount=2, MaxCount=2, SubnetId=subnet, SecurityGroupIds=[group]
    )
    ec2.create_tags(Resources=[vpc, subnet, group, *(node["InstanceId"] for node in nodes["Instances"])], Tags=owned)
    # AWS says on a root volume that it goes with its instance. moto says so only on the instance.
    state: Any = ec2_backends[DEFAULT_ACCOUNT_ID][ec2.meta.region_name]
    for volume in state.volumes.values():
        volume.attachment.delete_on_termination = True
    controller = [{"Key": "elbv2.k8s.aws/cluster", "Value": name}]
    elb.create_load_balancer(Name=f"web-{name}", Type="network", Subnets=[subnet], Tags=controller)


def belongings(name: str) -> dict[str, Any]:
    """What AWS says of a cluster's VPC and all in it, asked without teardown."""
    ec2 = boto3.client("ec2")
    vpcs = ec2.describe_vpcs(Filters=[{"Name": "tag-key", "Values": [f"kubernetes.io/cluster/{name}"]}])["Vpcs"]
    found = {vpc["VpcId"]: vpc for vpc in vpcs}
    for vpc in list(found):
        inside = [{"Name": "vpc-id", "Values": [vpc]}]
        found |= {it["SubnetId"]: it for it in ec2.describe_subnets(Filters=inside)["Subnets"]}
        found |= {it["GroupId"]: it for it in ec2.describe_security_groups(Filters=inside)["SecurityGroups"]}
        for reservation in ec2.describe_instances(Filters=inside)["Reservations"]:
            found |= {it["InstanceId"]: it for it in reservation["Instances"]}
        gateways = ec2.describe_internet_gateways(Filters=[{"Name": "attachment.vpc-id", "Values": [vpc]}])
        found |= {it["InternetGatewayId"]: it for it in gateways["InternetGateways"]}
    balancers = boto3.client("elbv2").describe_load_balancers()["LoadBalancers"]
    return found | {it["LoadBalancerArn"]: it for it in balancers if it["LoadBalancerName"] == f"web-{name}"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--picture", type=Path, help="also draw the run as an SVG file")
    options = parser.parse_args()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    os.environ["AWS_DEFAULT_REGION"] = "us-west-2"
    for name in (CLUSTER, NEIGHBOUR):
        make_cluster(name)
    before = belongings(NEIGHBOUR)

    words = ["cluster", CLUSTER, "--yes"]
    prompt = f"$ teardown {' '.join(words)}\n"
    print(f"Made the clusters {CLUSTER} and {NEIGHBOUR} in moto.\n\n{prompt}", end="", flush=True)
    if options.picture:
        coloured = {**os.environ, "CLICOLOR_FORCE": "1"}
        run = subprocess.run([options.binary, *words], env=coloured, stdout=subprocess.PIPE, text=True, check=False)
        options.picture.write_text(picture.draw(prompt + run.stdout))
    else:
        run = subprocess.run([options.binary, *words], text=True, check=False)

    left, intact = belongings(CLUSTER), belongings(NEIGHBOUR) == before
    print(f"\nExit {run.returncode}. Asked directly, moto has {len(left)} resources of {CLUSTER}.")
    print(f"The neighbour {NEIGHBOUR} is {'intact' if intact else 'CHANGED'}: {len(before)} resources compared.")
    server.stop()
    return 0 if run.returncode == 0 and intact and not left else 1


if __name__ == "__main__":
    sys.exit(main())
