"""Parameter Store's list, which moto filters first and then pages by ten."""

from ..calls import AwsError, Call, Json
from ..cloud import Region, backend
from .registry import handles

DEFAULT_PAGE = 10
MAX_PAGE = 50


@handles("ssm", "DescribeParameters")
def _describe_parameters(region: Region, call: Call) -> Json | None:
    """AWS cuts the page first and filters it afterwards, so a filtered list takes as many calls as a whole one.

    Only exact names are looked up directly: https://github.com/hashicorp/terraform-provider-aws/pull/5325
    """
    is_by_name = any(
        (it["Key"], it.get("Option")) == ("Name", "Equals") for it in call.params.get("ParameterFilters", [])
    )
    if is_by_name or "Filters" in call.params:  # the second is deprecated
        return None
    size, filters = call.params.get("MaxResults", DEFAULT_PAGE), call.params.get("ParameterFilters")
    if not 1 <= size <= MAX_PAGE:
        raise AwsError("ValidationException", f"MaxResults must be between 1 and {MAX_PAGE}")
    ssm = backend("ssm", region.name)
    ssm._validate_parameter_filters(filters, by_path=False)
    names, token = region.pager.page(ssm._parameters, call.params.get("NextToken"), size)
    page = [ssm.get_parameter(name) for name in names]
    found = [parameter.describe_response_object() for parameter in page if ssm._match_filters(parameter, filters)]
    return {"Parameters": found, "NextToken": token}
