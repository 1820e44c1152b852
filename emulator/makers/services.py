"""The services that have one kind each. A method returns a name, unless it says otherwise."""

import json
from typing import Any

from ..calls import Json
from .base import Base, Tags, fresh, locked, pairs, tagged


class Services(Base):
    def bucket(self, tags: Tags = None, *, name: str | None = None) -> str:
        s3, name = self.client("s3"), name or fresh("bucket-")
        s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": self.region})
        if tags:
            s3.put_bucket_tagging(Bucket=name, Tagging={"TagSet": pairs(tags)})
        return name

    def key(self, tags: Tags = None, alias: str | None = None) -> str:
        """A KMS key's ARN."""
        key: str = self.client("kms").create_key(Tags=pairs(tags, "TagKey", "TagValue"))["KeyMetadata"]["Arn"]
        if alias:
            self.client("kms").create_alias(AliasName=alias, TargetKeyId=key)
        return key

    def queue(self, tags: Tags = None, name: str | None = None, **attributes: str) -> str:
        name = name or fresh("queue")
        self.client("sqs").create_queue(QueueName=name, tags=tags or {}, Attributes=attributes)
        return name

    def log_group(self, tags: Tags = None, name: str | None = None, **more: Any) -> str:
        name = name or fresh("/logs/")
        self.client("logs").create_log_group(logGroupName=name, **({"tags": tags} if tags else {}), **more)
        return name

    @locked
    def parameter(self, tags: Tags = None, kind: str = "String", *, name: str | None = None) -> str:
        name = name or fresh("/settings/")
        unset = dict.fromkeys(["description", "allowed_pattern", "keyid", "tier", "policies"])
        self.backend_of("ssm").put_parameter(
            name, value="-", parameter_type=kind, overwrite=False, tags=pairs(tags), data_type="text", **unset
        )
        return name

    def secret(self, tags: Tags = None, **more: Any) -> str:
        name = fresh("secret")
        self.client("secretsmanager").create_secret(Name=name, SecretString="-", **tagged(tags), **more)
        return name

    def file_system(self, tags: Tags = None, subnet: str | None = None) -> str:
        """An EFS file system's id. With a subnet, it has a mount target there."""
        efs = self.client("efs")
        system: str = efs.create_file_system(CreationToken=fresh("files"), Tags=pairs(tags))["FileSystemId"]
        if subnet:
            efs.create_mount_target(FileSystemId=system, SubnetId=subnet)
        return system

    def event_rule(self, tags: Tags = None, queue: str | None = None, *, name: str | None = None, **more: Any) -> str:
        """It fires daily, unless `more` says when. `queue` is the name of its target."""
        events, name = self.client("events"), name or fresh("rule")
        events.put_rule(Name=name, Tags=pairs(tags), **(more or {"ScheduleExpression": "rate(1 day)"}))
        if queue:
            events.put_targets(Rule=name, Targets=[{"Id": "1", "Arn": self.arn("sqs", queue)}])
        return name

    def stack(self, name: str, resources: Json, tags: Tags = None, **more: Any) -> str:
        """A CloudFormation stack's id."""
        body = json.dumps({"Resources": resources})
        made = self.client("cloudformation").create_stack(StackName=name, TemplateBody=body, Tags=pairs(tags), **more)
        return str(made["StackId"])
