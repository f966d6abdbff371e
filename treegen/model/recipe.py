"""Everything needed to learn a model again and to emit the same files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

ALGORITHMS = ("compact", "c45", "id3")
CRITERIA = ("gain", "gain-ratio")


@dataclass(frozen=True)
class ReadOptions:
    """How files are read. Each field is a flag, and a keyword of `treegen.learn`."""

    delimiter: str | None = None
    header: bool = True
    encoding: str = "utf-8"
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    format: str | None = None


@dataclass(frozen=True)
class CaseOptions:
    """Which rows and columns are learned from, and as what."""

    label: str | None = None
    weight: str | None = None
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep_case: bool = False
    stop_words: tuple[str, ...] = ()
    sample: int | None = None


@dataclass(frozen=True)
class LearnOptions:
    """How the tree is grown and pruned. None stands for the algorithm's own default."""

    algorithm: str = "compact"
    criterion: str | None = None
    confidence: float | None = None
    min_cases: float | None = None
    prune: bool | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    class_weight: str | Mapping[str, float] | None = field(default=None, hash=False)
    cascade: bool = False


@dataclass(frozen=True)
class EmitOptions:
    """How one output is worded.

    name       the namespace or prefix
    templates  a folder of templates laid over the built-in ones
    """

    name: str | None = None
    dialect: str | None = None
    table: str | None = None
    explain: bool = False
    templates: Path | None = None


@dataclass(frozen=True)
class Output:
    """An emitted file. `sha256` is of its text, with line feeds for line ends."""

    path: Path
    target: str
    options: EmitOptions
    sha256: str


@dataclass(frozen=True)
class Recipe:
    """Paths are absolute in memory, and relative to the model in its file.

    sources      the training files; none for a frame, dicts or standard input
    fingerprint  a SHA-256 of the cases, whatever the order of their rows and columns
    """

    sources: tuple[Path, ...] = ()
    fingerprint: str = ""
    reading: ReadOptions = ReadOptions()
    cases: CaseOptions = CaseOptions()
    learning: LearnOptions = LearnOptions()
    outputs: tuple[Output, ...] = ()
