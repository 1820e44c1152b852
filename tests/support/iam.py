"""Judges a call by an IAM policy, as far as teardown's policies go."""

from fnmatch import fnmatchcase
from functools import cache, partial
from urllib.parse import parse_qs, urlsplit

# From the Service Authorization Reference: some actions are not named after their operations.
OTHER_NAMES = {
    "apigateway:GetVpcLinks": "apigateway:GET",
    "s3:ListBuckets": "s3:ListAllMyBuckets",
    "s3:ListObjectVersions": "s3:ListBucketVersions",
    "s3:ListMultipartUploads": "s3:ListBucketMultipartUploads",
    "s3:GetBucketEncryption": "s3:GetEncryptionConfiguration",
    "s3:DeleteObject": "s3:DeleteObjectVersion",
    "s3:DeleteObjects": "s3:DeleteObjectVersion",
}
# The policy leaves out what only gets a run into an account.
WAYS_IN = {"sts:GetCallerIdentity", "sts:AssumeRole", "organizations:ListAccounts"}
# From CloudFormation's resource schemas: what a stack with no role of its own may call for known kinds.
STACK_HANDLERS = [
    *("iam:GetRole", "iam:GetPolicy", "iam:DetachGroupPolicy", "ec2:DisassociateAddress", "events:DescribeRule"),
    *("autoscaling:DescribeScalingActivities", "sqs:GetQueueAttributes", "sqs:SetQueueAttributes"),
    *("ec2:DisassociateVpcCidrBlock", "ec2:DisassociateSubnetCidrBlock", "iam:DeleteGroupPolicy", "iam:GetRolePolicy"),
]


def action_of(call):
    return OTHER_NAMES.get(call.action, call.action)


def _second_actions(call):
    if call.action == "cloudformation:DescribeStacks" and "StackName" not in call.params:
        return ["cloudformation:ListStacks"]
    return {"cloudformation:DeleteStack": STACK_HANDLERS, "ec2:CreateSnapshot": ["ec2:CreateTags"]}.get(call.action, [])


def _holds(operator, wanted, found):
    wanted = wanted if isinstance(wanted, list) else [wanted]
    if operator.startswith("ForAnyValue:"):
        return any(_holds(operator.partition(":")[2], wanted, it) for it in found or ())
    return {
        "StringEquals": lambda: found in wanted,
        "StringNotEquals": lambda: found not in wanted,
        "StringEqualsIgnoreCase": lambda: found.lower() in map(str.lower, wanted),
        "StringNotEqualsIgnoreCase": lambda: found is None or found.lower() not in map(str.lower, wanted),
        "Null": lambda: (found is None) == (wanted == ["true"]),
    }[operator]()


def allows(policy, action, region="us-west-2", account="123456789012", keep=None, tags=()):
    """`keep` is the resource's own keep tag. `tags` has the call's keys, each with its value or None."""
    context = {
        "aws:RequestedRegion": region,
        "aws:PrincipalAccount": account,
        "aws:ResourceTag/teardown:keep": keep,
        "aws:TagKeys": [key for key, _ in tags] or None,
        "aws:RequestTag/teardown:keep": next((value for key, value in tags if key.lower() == "teardown:keep"), None),
    }
    effects = {
        statement["Effect"]
        for statement in policy["Statement"]
        if any(fnmatchcase(action, pattern) for pattern in statement["Action"])
        and all(
            _holds(operator, wanted, context[key])
            for operator, tests in statement.get("Condition", {}).items()
            for key, wanted in tests.items()
        )
    }
    return effects == {"Allow"}


def _tags_in(call):
    """The tags that a call sets or removes, in any service's spelling."""
    params = {name.lower(): value for name, value in call.params.items()} if not call.reads else {}
    tags = params.get("tags", [])
    if not isinstance(tags, dict):
        tags = {it.get("Key", it.get("TagKey")): it.get("Value", it.get("TagValue")) for it in tags}
    removed = params.get("tagkeys") or parse_qs(urlsplit(call.parsed.request.target).query).get("tagKeys", [])
    return (*tags.items(), *((key, None) for key in removed))


class Policy:
    def __init__(self, document):
        self._allows = cache(partial(allows, document))

    def missing_action(self, call):
        needed = [] if call.action in WAYS_IN else [action_of(call), *_second_actions(call)]
        return next((it for it in needed if not self._allows(it, call.region, tags=_tags_in(call))), None)
