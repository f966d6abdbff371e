"""What `check` can find."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

Fault = Literal[
    "missing",
    "edited",
    "stale",
    "refused",
    "untracked",
    "data changed",
    "miscounted",
    "policy changed",
    "option changed",
    "breach",
    "inaccurate",
]
Remark = Literal["unchecked", "accurate"]


class Finding(NamedTuple):
    """A fault in a file, or a remark that does not fail the check."""

    kind: Fault | Remark
    path: Path
    message: str

    @property
    def records(self) -> tuple[dict[str, str], ...]:
        return ()

    @property
    def fails(self) -> bool:
        return self.kind in get_args(Fault)


class Shown(Finding):
    """A finding with the records that show it. Programs unpack a finding as three values."""

    records: tuple[dict[str, str], ...] = ()
