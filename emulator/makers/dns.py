"""Route 53's zones and records."""

from ..calls import Json
from .base import Base, Tags, fresh, locked, pairs


class Dns(Base):
    def zone(self, name: str, tags: Tags = None, vpc: str | None = None) -> str:
        """A hosted zone's id. With a VPC, it is private."""
        route53 = self.client("route53")
        private = {"VPC": {"VPCRegion": self.region, "VPCId": vpc}, "HostedZoneConfig": {"PrivateZone": True}}
        made = route53.create_hosted_zone(Name=name, CallerReference=fresh("zone"), **(private if vpc else {}))
        zone: str = made["HostedZone"]["Id"].rpartition("/")[2]
        if tags:
            route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=zone, AddTags=pairs(tags))
        return zone

    @locked
    def record(self, zone: str, name: str, *values: str, kind: str = "A", alias: str | None = None) -> None:
        contents: Json = {"TTL": 60, "ResourceRecords": [{"Value": value} for value in values]}
        if alias:
            contents = {"AliasTarget": {"HostedZoneId": "Z1", "DNSName": alias, "EvaluateTargetHealth": False}}
        change = {"Action": "UPSERT", "ResourceRecordSet": {"Name": name, "Type": kind, **contents}}
        self.backend_of("route53").change_resource_record_sets(zone, [change])

    def registry(self, zone: str, name: str, owner: str) -> None:
        """The record with which external-dns claims a name."""
        self.record(zone, name, f'"heritage=external-dns,external-dns/owner={owner}"', kind="TXT")
