"""IAM. Each method returns an ARN."""

import json
from collections.abc import Mapping, Sequence

from ..calls import Json
from .base import Base, Tags, fresh, locked, pairs


def _allowing(*statements: Json) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **it} for it in statements]})


ANYTHING = _allowing({"Action": "s3:*", "Resource": "*"})  # for wherever any policy document will do


class Iam(Base):
    @locked
    def role(self, tags: Tags = None, name: str | None = None, trusts: Sequence[Mapping[str, object]] = ()) -> str:
        """`trusts` are the principals that may assume it."""
        trust = _allowing(*({"Principal": it, "Action": "sts:AssumeRole"} for it in trusts))
        made = self.backend_of("iam").create_role(name or fresh("role"), trust, "/", None, None, pairs(tags), 3600)
        return str(made.arn)

    @locked
    def profile(self, role: str | None, tags: Tags = None, *, name: str | None = None) -> str:
        """An instance profile. `role` is an ARN or a name."""
        roles = [role.rpartition("/")[2]] if role else []
        made = self.backend_of("iam").create_instance_profile(name or fresh("profile"), "/", roles, pairs(tags))
        return str(made.arn)

    @locked
    def policy(self, tags: Tags = None, *, name: str | None = None) -> str:
        return str(self.backend_of("iam").create_policy(None, None, ANYTHING, name or fresh("policy"), pairs(tags)).arn)

    @locked
    def provider(self, url: str, tags: Tags = None) -> str:
        """An OpenID Connect provider."""
        return str(self.backend_of("iam").create_open_id_connect_provider(url, ["0" * 40], [], pairs(tags)).arn)

    @locked
    def user(self, tags: Tags = None) -> str:
        return str(self.backend_of("iam").create_user(self.region, fresh("user"), "/", pairs(tags)).arn)
