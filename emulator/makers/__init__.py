"""Fills the emulated account, for the tests, the benchmark and the demo. There is one method for each kind of resource.

Most call moto's backends directly, which is many times faster than a request. `**more` takes parameters of the API call
that makes the resource, spelt as in boto3. A name that is not given is made up.
"""

from .ageing import OLD, Ageing, ago
from .balancers import Balancers
from .base import Tags, fresh, locked, owned, pairs, tagged
from .compute import Compute
from .dns import Dns
from .eks import Eks
from .iam import ANYTHING, Iam
from .network import Network
from .services import Services

__all__ = ["ANYTHING", "OLD", "Maker", "Tags", "ago", "fresh", "locked", "owned", "pairs", "tagged"]


class Maker(Network, Eks, Compute, Balancers, Iam, Dns, Services, Ageing):
    """Makes resources in one region of one account."""
