"""Which calls the emulator answers itself."""

from collections.abc import Callable

from ..calls import Call, Json
from ..cloud import Region

# A handler returns the result, raises an AwsError, or returns None to let moto answer.
Handler = Callable[[Region, Call], Json | None]

HANDLERS: dict[tuple[str, str], Handler] = {}


def handles(service: str, *actions: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        for action in actions:
            HANDLERS[service, action] = handler
        return handler

    return register
