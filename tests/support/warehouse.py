"""Made-up tables, as SELECTs that DuckDB runs."""

from collections import Counter

import duckdb
import pyarrow as pa

import treegen


def uniform(seed):
    """A number from 0 up to 1, for the row `i`."""
    return f"(md5_number_lower(i || ' {seed}') % 100000 / 1e5)"


def loans(rows, label="decline", start=0):
    """Numbers and categories with gaps, a date, and 3% of noise."""
    labels = {
        "decline": "CASE WHEN (debt > 60 OR region IS NOT DISTINCT FROM 'it''s') <> (noise < 0.03) "
        "THEN 'yes' ELSE 'no' END",
        "rare": "CASE WHEN noise < CASE WHEN debt > 90 THEN 0.2 WHEN age < 25 THEN 0.03 "
        "ELSE 0.002 END THEN 'yes' ELSE 'no' END",
        "price": "round(CASE WHEN debt > 60 THEN 900 ELSE 100 END + 300 * noise * noise, 2)",
        "late": "CASE WHEN (opened >= DATE '2024-07-01') <> (noise < 0.03) THEN 'yes' ELSE 'no' END",
    }
    return f"""
        SELECT * EXCLUDE (noise), {labels[label]} AS {label} FROM (
          SELECT round(100 * {uniform(1)}, 1) AS debt,
            CASE WHEN {uniform(2)} > 0.05 THEN (18 + 60 * {uniform(3)})::INT END AS age,
            ['north', 'south', 'it''s', 'a,"b"', NULL][1 + floor(5 * {uniform(4)})::INT] AS region,
            DATE '2024-01-01' + floor(300 * {uniform(5)})::INT AS opened,
            {uniform(6)} AS noise
          FROM range({start}, {start + rows}) AS t(i))"""


def table_of(select):
    return pa.table(duckdb.sql(select))


def assert_counts_are_exact(model, select):
    """Each leaf's tally is that of the rows which the model itself sends there."""
    found, errors = Counter(), Counter()
    for row in table_of(select).to_pylist():
        if (label := row[model.label]) is not None:
            leaf = model.leaf_for(row)
            found[id(leaf), label if model.classes else ""] += 1
            errors[id(leaf)] += 0 if model.classes else abs(label - float(leaf.label))
    leaves = [leaf for _, leaf in model.leaves()]
    assert {(id(n), name): k for n in leaves for name, k in n.tally.cases.items()} == found
    assert model.case_count == found.total()
    if not model.recipe.cases.weight:
        assert all(abs(n.tally.absolute_error - errors[id(n)]) < 1e-6 for n in leaves)


def rules_of(model):
    """The emitted Python, less its header."""
    return treegen.emit(model, inputs="text").split('"""', 2)[2]
