"""A sample that the engine draws, by a hash of each row, with more of each rare class."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from treegen import limits, progress
from treegen.data.block import RawColumn
from treegen.data.dataset import Dataset, Doubles, NumberColumn
from treegen.data.infer.features import REASONS
from treegen.data.infer.new_records import encode_labels
from treegen.data.loading import load_dataset, release_memory
from treegen.data.sources import Blocks
from treegen.engines.drivers import values
from treegen.engines.population import PRIORITIES, Population
from treegen.errors import DataError
from treegen.learner.learn import prepared
from treegen.learner.task_options import with_two_classes
from treegen.model.recipe import CaseOptions, Recipe
from treegen.prose import quoted

_STRATUM = "treegen stratum"
# With so many rows expected of each class, none is ever missed.
_LEAST_QUOTA = 30


@dataclass(frozen=True, eq=False)
class Sample:
    """
    classes     as they were read, before any are merged
    codes       the class of each text of the label, but for those that mean no label
    stands_for  one over each row's chance of being drawn
    """

    population: Population
    classes: tuple[str, ...]
    codes: Mapping[str, int]
    stands_for: Doubles

    def prepared(self, dataset: Dataset, recipe: Recipe) -> tuple[Dataset, Recipe]:
        """The cases for the learner, and the recipe that names all the rows.

        A rare class is weighted back to its real rate, unless the rules do not depend on that:
        the learner would else take its many rows for a few.
        """
        learning, stands_for = recipe.learning, self.stands_for
        worth = np.full(len(dataset), stands_for.max())
        if learning.positive is not None or learning.class_weight == "balanced":
            labels = with_two_classes(dataset, learning).labels
            most = np.zeros(labels.max() + 1)
            np.maximum.at(most, labels, stands_for)
            worth = most[labels]
        dataset = replace(dataset, weights=dataset.weights * (stands_for / worth), worth=worth)
        cases, recipe = prepared(dataset, recipe)
        both = f"{recipe.fingerprint} {self.population.survey.digest}"
        return cases, replace(recipe, fingerprint=hashlib.sha256(both.encode()).hexdigest())


def sample_of(
    population: Population,
    options: CaseOptions,
    recorded: CaseOptions | None,
    extras: Sequence[str],
    wanted: Sequence[str],
    is_stratified: bool,
) -> tuple[Dataset, Sample]:
    table, survey = population.table, population.survey
    strata = (is_stratified and survey.strata) or {"": survey.rows}
    quota = max(population.size // max(10, 4 * len(strata)), _LEAST_QUOTA) * is_stratified
    shares = [max(population.size / survey.rows, quota / rows) for rows in strata.values()]
    most = [math.ceil(min(share, 1) * PRIORITIES) for share in shares]
    columns = {header: table.column(name) for name, header in population.headers.items()}
    # Under names of its own, since the table may have an `h`.
    renamed = ", ".join(f"{value} AS c{i}" for i, value in enumerate(columns.values()))
    text = population.label_text if len(strata) > 1 else "''"
    texts = map(table.dialect.string, strata if len(strata) > 1 else [""])
    rows = (
        f"(SELECT {renamed}, {text} AS s, {population.row_hash} AS h "
        f"FROM {population.relation()} AS t) AS t "
        f"JOIN {values('v', 's, id, most', zip(texts, range(len(most)), most))} ON t.s = v.s"
    )
    fetched = {header: f"t.c{i}" for i, header in enumerate(columns)} | {_STRATUM: "v.id"}
    ignored = [name for name in population.ignored if name in population.headers]
    name = f"a sample of {table.database.name}"
    progress.report("Drawing a sample")
    dataset = load_dataset(
        Blocks(table.blocks(population.drawn(rows, "v.most", fetched), True, name)),
        table.database.reading,
        replace(options, label=population.label, ignore=(_STRATUM, *ignored), sample=None),
        recorded,
        (*extras, _STRATUM),
        wanted,
    )
    release_memory()
    if dataset.targets is None and survey.strata is None:
        raise DataError(
            f"{table.database.name}: the label {quoted(dataset.label)} has more than "
            f"{limits.CLASSES:,} classes. Name another column with --label."
        )
    ids = dataset.extras[_STRATUM]
    assert isinstance(ids, NumberColumn)
    left_out = {name: why for name, why in dataset.left_out.items() if name != _STRATUM}
    dataset = replace(
        dataset,
        left_out=left_out | dict.fromkeys(population.ignored, REASONS["ignored"]),
        # The rows that are skipped are counted in the whole table.
        notes=tuple(note for note in dataset.notes if not note.startswith("Skipped ")),
        extras={name: column for name, column in dataset.extras.items() if name != _STRATUM},
    )
    own = ids.levels[ids.codes - 1].astype(np.intp)
    codes = {}
    if dataset.targets is None:
        raw = RawColumn(pa.array(list(strata), pa.string()), typed=True)
        read = encode_labels(dataset.label, raw, dataset.classes, table.database.reading).codes - 1
        # An engine may spell a typed label in its own way.
        read[own] = dataset.labels
        codes = {text: code for text, code in zip(strata, read.tolist()) if code >= 0}
    return dataset, Sample(population, dataset.classes, codes, PRIORITIES / np.array(most)[own])
