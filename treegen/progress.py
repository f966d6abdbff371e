"""Long work says how far it is; the command line decides whether to show that."""

from collections.abc import Callable
from contextvars import ContextVar

# Takes what is being done, and the share of it that is done where that is known.
Listener = Callable[[str, float | None], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, share: float | None = None) -> None:
    if (listen := listener.get()) is not None:
        listen(stage, share)
