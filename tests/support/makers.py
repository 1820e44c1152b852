"""The emulator's makers, with the tests' tags, and the means to ask moto what is left without the binary."""

from functools import cache, partial

from emulator import makers
from emulator.makers import ANYTHING, OLD, fresh, locked, pairs, tagged

from .aws import ACCOUNT, REGION

__all__ = ["ANYTHING", "OLD", "fresh", "pairs", "tagged"]


def owned(cluster="x", value="owned"):
    return makers.owned(cluster, value)


OWNED, SHARED, LOOK_ALIKE = owned(), owned(value="shared"), owned("x-2")
KEEP = {"teardown:keep": "true"}
CONTROLLER = {"elbv2.k8s.aws/cluster": "x"}


class Maker(makers.Maker):
    def __init__(self, aws, region=REGION, account=ACCOUNT):
        # Another account's client holds the keys of an assumed role, which moto forgets when it is reset.
        client = aws.client if account == ACCOUNT else cache(partial(aws._client, account=account))
        super().__init__(lambda service: client(service, region), region, account, aws.lock)
        self.aws = aws

    def __getattr__(self, service):
        """A boto3 client."""
        return self.client(service)

    def cluster(self, name, tags=None, born=OLD):
        """A live one, in a VPC of its own. Returns its subnet and its node."""
        _, subnet = self.network(owned(name))
        return subnet, self.instance(subnet, {**owned(name), **(tags or {})}, born=born)

    @locked
    def forget_the_deleted(self):
        """AWS goes on listing terminated instances and keys that wait for deletion, which slows every later scan."""
        ec2, kms = self.backend, self.backend_of("kms")
        for name, reservation in [*ec2.reservations.items()]:
            if all(it.state == "terminated" for it in reservation.instances):
                del ec2.reservations[name]
        for name in [name for name, key in kms.keys.items() if key.key_state == "PendingDeletion"]:
            del kms.keys[name]

    @locked
    def tags_of(self, resource):
        return dict(self.backend.tags[resource])

    def host(self, balancer):
        return self.backend_of("elbv2").load_balancers[balancer].dns_name

    @locked
    def key_works(self, key):
        return self.backend_of("kms").describe_key(key).key_state == "Enabled"

    @locked
    def buckets(self):
        return {*self.backend_of("s3").buckets}

    @locked
    def stacks(self):
        return {it.name for it in self.backend_of("cloudformation").stacks.values() if it.status != "DELETE_COMPLETE"}

    @locked
    def records(self, zone):
        sets = self.backend_of("route53").get_hosted_zone(zone).rrsets
        return {f"{it.type} {it.name.rstrip('.')}" for it in sets if it.type not in ("SOA", "NS")}

    @locked
    def living(self):
        """The ids of every EC2 resource and balancer, and the ARNs of IAM's."""
        ec2, elbv2, iam = self.backend, self.backend_of("elbv2"), self.backend_of("iam")
        found = {*ec2.vpcs, *ec2.internet_gateways, *ec2.route_tables, *ec2.volumes, *ec2.enis, *ec2.launch_templates}
        found |= {*ec2.network_acls, *ec2.snapshots, *(address.allocation_id for address in ec2.addresses)}
        found |= {it for group in (*ec2.subnets.values(), *ec2.groups.values()) for it in group}
        found |= {it.id for it in ec2.all_instances() if it.state != "terminated"}
        found |= {it.id for it in (*ec2.nat_gateways.values(), *ec2.vpc_end_points.values()) if it.state != "deleted"}
        found |= {*elbv2.load_balancers, *elbv2.target_groups, *self.backend_of("elb").load_balancers}
        found |= {it.arn for it in (*iam.roles.values(), *iam.instance_profiles.values())}
        return found

    @locked
    def everything(self):
        """As `living`, with the other services' resources too."""
        of, iam = self.backend_of, self.backend_of("iam")
        found = self.living() | self.buckets() | self.stacks()
        found |= {*of("eks").clusters, *of("autoscaling").autoscaling_groups, *of("efs").file_systems_by_id}
        found |= {*of("sqs").queues, *of("logs").groups, *of("events").event_buses["default"].rules}
        found |= {it.arn for it in of("kms").keys.values() if it.key_state == "Enabled"}
        found |= {it.name for it in of("secretsmanager").secrets.values() if not getattr(it, "deleted_date", None)}
        found |= {name for name, versions in of("ssm")._parameters.items() if versions}
        found |= {*iam.open_id_providers, *(it.arn for it in iam.users.values())}
        found |= {arn for arn in iam.managed_policies if ":aws:policy/" not in arn}
        for zone in of("route53").zones:
            found |= {zone, *self.records(zone)}
        return found
