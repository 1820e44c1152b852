"""Backdating. teardown treats what is new with more care: it waits for it, and does not trust the tag search."""

from datetime import UTC, datetime, timedelta
from itertools import chain

from .base import Base, locked


def ago(**period: float) -> datetime:
    """In UTC with no time zone, as moto keeps most times. Takes the arguments of `timedelta`."""
    return datetime.now(UTC).replace(tzinfo=None) - timedelta(**period)


OLD = ago(days=30)


class Ageing(Base):
    @locked
    def age(self, born: datetime = OLD) -> None:
        """Sets the creation time of what exists so far."""
        of, aware = self.backend_of, born.replace(tzinfo=UTC)
        ec2, iam = self.backend, of("iam")
        for resources, attribute, value in (
            (ec2.all_instances(), "launch_time", born),
            (ec2.volumes.values(), "create_time", born),
            (ec2.launch_templates.values(), "create_time", born),
            (ec2.nat_gateways.values(), "_created_at", born),
            (of("elb").load_balancers.values(), "created_time", aware),
            (of("elbv2").load_balancers.values(), "created_time", born.isoformat()),
            (of("autoscaling").autoscaling_groups.values(), "created_time", born.isoformat()),
            (of("eks").clusters.values(), "created_at", born),
            (iam.roles.values(), "create_date", born),
            (iam.instance_profiles.values(), "create_date", born),
            (iam.managed_policies.values(), "create_date", born),
            (iam.open_id_providers.values(), "create_date", born),
            (of("s3").buckets.values(), "creation_date", aware),
            (of("logs").groups.values(), "creation_time", born),
            (of("sqs").queues.values(), "created_timestamp", aware.timestamp()),
            (of("kms").keys.values(), "creation_date", aware.timestamp()),
            (chain(*of("ssm")._parameters.values()), "last_modified_date", born),
        ):
            for resource in resources:
                setattr(resource, attribute, value)
