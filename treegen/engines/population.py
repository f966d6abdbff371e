"""A table's labelled rows as a whole: which columns count, and what one scan tells of them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from treegen import limits, progress
from treegen.data.loading import column_roles
from treegen.data.names import match_names
from treegen.engines.table import Table
from treegen.errors import OptionError
from treegen.model.recipe import CaseOptions

# A row's priority in a sample is below this.
PRIORITIES = 2**31
# The golden section of that, which spreads the priorities of a row's copies evenly.
_COPY_STEP = 1_327_217_885
_SAMPLE_ROWS, _SAMPLE_CELLS = 1_000_000, 25_000_000
# A class may have a few spellings.
_MOST_STRATA = 2 * limits.CLASSES
_BUCKETS = 256
# Numbering the copies of a row takes a sort, which pays once a row has this many on average.
_MANY_COPIES = 1.5


class Survey(NamedTuple):
    """`strata` has the rows with each text of the label, unless the texts are too many."""

    rows: int
    strata: Mapping[str, int] | None
    digest: str
    has_copies: bool


class Population:
    """
    headers  the engine's name for each column that is not ignored, by treegen's
    size     the rows that are held in memory
    """

    def __init__(
        self,
        table: Table,
        options: CaseOptions,
        recorded: CaseOptions | None,
        extras: Sequence[str],
    ) -> None:
        self.table = table
        (block,) = table.blocks(f"SELECT * FROM {table.relation} AS t LIMIT 0", is_bounded=True)
        self.label, flags = column_roles(block, options, recorded or CaseOptions())
        self.weight = next((name for name, flag in flags.items() if flag == "weight"), None)
        self.ignored = [name for name, flag in flags.items() if flag == "ignore"]
        own = dict(zip(block.columns, table.empty.schema.names, strict=True))
        unused = set(self.ignored) - set(match_names(extras, own, table.database.name).values())
        self.headers = {name: own[name] for name in block.named if name not in unused}
        if options.sample is not None and options.sample < 1:
            raise OptionError(f"--sample must be at least 1, not {options.sample}.")
        self.size = options.sample or min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.headers))

    @cached_property
    def _first_rows(self) -> tuple[int, int]:
        """Of one more row than fits, how many there are, and how many labels they have."""
        labels = f"SELECT {self.label_text} AS s FROM {self.relation()} AS t LIMIT {self.size + 1}"
        ((rows, distinct),) = self.table.rows(
            f"SELECT count(*), count(DISTINCT s) FROM ({labels}) AS t"
        )
        return rows, distinct

    @property
    def fits(self) -> bool:
        return self._first_rows[0] <= self.size

    @property
    def label_text(self) -> str:
        return self.table.dialect.text % {"column": self.table.column(self.label)}

    @property
    def row_hash(self) -> str:
        """Whatever the order of the columns."""
        schema = self.table.empty.schema
        kinds = {self.table.column(n): schema.field(h).type for n, h in self.headers.items()}
        return self.table.driver.row_hash(dict(sorted(kinds.items())))

    def relation(self, also: Iterable[str] = ()) -> str:
        """The columns under treegen's names, and `also` under those that an old model has."""
        renamed = match_names(list(also), self.headers, self.table.database.name)
        names = {name: name for name in self.headers if name not in renamed.values()} | renamed
        quoted = self.table.dialect.identifier
        columns = [f"{self.table.column(self.headers[n])} AS {quoted(a)}" for a, n in names.items()]
        return f"(SELECT {', '.join(columns)} FROM {self.table.relation} AS t)"

    @cached_property
    def survey(self) -> Survey:
        progress.report("Counting the rows")
        groups = self._groups(self.label_text) if self._first_rows[1] <= _MOST_STRATA else None
        strata: Counter[str] = Counter()
        for text, _, count, *_ in groups or ():
            strata[text or ""] += count
        is_stratified = groups is not None and len(strata) <= _MOST_STRATA
        sums: Counter[int] = Counter()
        buckets: Counter[int] = Counter()
        for _, bucket, count, *parts in groups or self._groups("''") or ():
            buckets[bucket] += count
            sums.update(dict(enumerate(map(int, parts))))
        rows = buckets.total()
        # Copies share a bucket, so the variance of the buckets' sizes tells how many a row has.
        copies = sum((buckets[i] - rows / _BUCKETS) ** 2 for i in range(_BUCKETS)) / (rows or 1)
        digest = hashlib.sha256(ascii((rows, sums[0], sums[1])).encode()).hexdigest()
        by_text = dict(sorted(strata.items())) if is_stratified else None
        return Survey(rows, by_text, digest, copies > _MANY_COPIES)

    def _groups(self, stratum: str) -> list[tuple[str, int, int, int, int]] | None:
        """None if they are too many."""
        most, low = _BUCKETS * (_MOST_STRATA + 2), PRIORITIES - 1
        hashed = f"SELECT {stratum} AS s, {self.row_hash} AS h FROM {self.relation()} AS t"
        groups = self.table.rows(
            f"SELECT s, (h >> 31) & {_BUCKETS - 1}, count(*), sum(h & {low}), "
            f"sum((h >> 31) & {low}) FROM ({hashed} {self.table.driver.fence}) AS t "
            f"GROUP BY 1, 2 LIMIT {most + 1}"
        )
        return groups if len(groups) <= most else None

    def drawn(self, rows: str, limit: str, columns: Mapping[str, str]) -> str:
        """A SELECT of the rows whose priority is below their limit.

        `rows` follows FROM, and has each row's hash as `h`. `columns` has expressions by name.
        """
        priority = f"h & {PRIORITIES - 1}"
        if self.survey.has_copies:
            # Copies are alike, so it does not matter which of them gets which number.
            copy = "CAST(row_number() OVER (PARTITION BY h ORDER BY h) AS BIGINT)"
            priority = f"(({priority}) + {_COPY_STEP} * {copy}) % {PRIORITIES}"
        inner = [f"{value} AS c{i}" for i, value in enumerate(columns.values())]
        outer = [f"c{i} AS {self.table.dialect.identifier(n)}" for i, n in enumerate(columns)]
        return (
            f"SELECT {', '.join(outer)} FROM (SELECT {', '.join(inner)}, ({priority}) AS priority, "
            f"{limit} AS most FROM {rows}) AS drawn WHERE priority < most"
        )
