"""Work says how far it is, and what it noticed. The caller decides whether to show that."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from treegen.passwords import without_passwords

# Takes what is being done, and the share of it that is done where that is known.
Listener = Callable[[str, float | None], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)

logger = logging.getLogger("treegen")


def warn(*notes: str) -> None:
    for note in notes:
        logger.warning(without_passwords(note))


def report(stage: str, share: float | None = None) -> None:
    if (listen := _listener.get()) is not None:
        listen(stage, share)


@contextmanager
def heard_by(listen: Listener | None) -> Iterator[None]:
    """Reports go to this listener or, where the outer work reports for itself, to none."""
    token = _listener.set(listen)
    try:
        yield
    finally:
        _listener.reset(token)
