"""Learning where the data lives: python benchmarks/databases.py [duckdb larger planted spark].

The tables are made inside DuckDB. ROWS sets their size, which is five million by default.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import pyarrow as pa
from harness import TREEGEN, cost_of, print_table

import treegen

ROWS = int(os.environ.get("ROWS", "5000000"))
HELD_OUT = 500_000


def mixed(rows: int, start: int = 0, planted: bool = False) -> str:
    """14 numbers, 6 categories, 3 classes and 5% wrong labels. 0.01% may be of a fourth class."""

    def uniform(seed: int) -> str:
        return f"((hash(hash(i * 64 + {seed})) >> 11) + 0.5) / 2 ** 53"

    normals = [
        f"sqrt(-2 * ln({uniform(i)})) * cos(2 * pi() * {uniform(20 + i)}) AS z{i}"
        for i in range(14)
    ]
    codes = [
        f"floor({n} * {uniform(40 + i)})::INT AS c{i}" for i, n in enumerate((2, 3, 5, 8, 12, 30))
    ]
    columns = [f"round(500 + 100 * z{i}, {i % 4}) AS n{i}" for i in range(14)]
    columns += [f"'v' || c{i} AS k{i}" for i in range(6)]
    columns[2] = "CASE WHEN gap > 0.02 THEN round(500 + 100 * z2, 2) END AS n2"
    risk = """z0 + if(z1 > 0, z2, 0) + 0.7 * abs(z3) + 0.5 * z4 * z5
        + 0.6 * (sin(2 * c1) + sin(2 * c2) + sin(2 * c3) + sin(2 * c4))"""
    return f"""
        SELECT {", ".join(columns)}, CASE WHEN {planted} AND {PLANTED} THEN 'rare'
          WHEN noise < 0.05 THEN ['low', 'mid', 'high'][1 + floor(noise * 60)::INT]
          WHEN {risk} < 0.6 THEN 'low' WHEN {risk} < 2.3 THEN 'mid' ELSE 'high' END AS class
        FROM (SELECT {", ".join(normals + codes)}, {uniform(50)} AS noise, {uniform(51)} AS gap
          FROM range({start}, {start + rows}) AS t(i))"""


# On columns that nothing else depends on, so that its rows lie under every other rule.
PLANTED = "z10 > 1.88 AND z11 < -1.28 AND c5 = 7"


def built(folder: Path, rows: int, planted: bool = False) -> list[object]:
    database, saved = folder / "cases.duckdb", folder / "model.json"
    with duckdb.connect(database) as made:
        made.execute(f"CREATE TABLE cases AS {mixed(rows, planted=planted)}")
    row = measured([database, "--query", "cases"], saved, planted)
    database.unlink()
    return row


def measured(source: list[object], saved: Path, planted: bool = False) -> list[object]:
    flags = ["--algorithm", "list", "--positive", "rare"] * planted
    cost = cost_of([*TREEGEN, "build", *map(str, source), *flags, "--model", saved, "--force"])
    model = treegen.load(saved)
    held_out = pa.table(duckdb.sql(mixed(HELD_OUT, 10**10, planted)))
    accuracy = treegen.evaluate(held_out, model=model).accuracy
    figures = f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB", f"{accuracy:.2%}"
    return [f"{model.case_count:,}", *figures, f"{model.rule_count:,}", load()]


def load() -> str:
    return f"{os.getloadavg()[0]:.1f}"


HEADINGS = ["source", "cases", "time", "peak", "held-out accuracy", "rules", "load"]


def in_duckdb(folder: Path) -> None:
    duckdb.sql(mixed(ROWS // 5)).write_parquet(str(folder / "part.parquet"))
    rows = [["in memory", *measured([folder / "part.parquet"], folder / "model.json")]]
    print_table("A DuckDB file", HEADINGS, [*rows, ["DuckDB", *built(folder, ROWS)]])


def larger(folder: Path) -> None:
    print_table("Ten times the rows", HEADINGS, [["DuckDB", *built(folder, 10 * ROWS)]])


def planted(folder: Path) -> None:
    print_table("A planted rule", HEADINGS, [["DuckDB", *built(folder, ROWS, planted=True)]])
    model = treegen.load(folder / "model.json")
    print(f"\nOf {model.trees[0][0].tally.cases['rare']} rare cases:")
    for rule in (rule for rule in model.rules.rules if rule.label == "rare"):
        print(f"- {' and '.join(model.rules.phrases(rule))}: {rule.evidence}")


def on_spark(folder: Path) -> None:
    """Each learner starts from the same Parquet files, in one local session that has warmed up."""
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler
    from pyspark.sql import SparkSession

    for name, select in (("cases", mixed(ROWS)), ("held", mixed(HELD_OUT, 10**10))):
        duckdb.sql(select).write_parquet(str(folder / f"{name}.parquet"))
    # Enough for MLlib to cache all its rows.
    memory = f"{1 + ROWS // 1_500_000}g"
    settings = {"host": "127.0.0.1", "bindAddress": "127.0.0.1", "memory": memory}
    builder = SparkSession.builder.config(map={f"spark.driver.{k}": v for k, v in settings.items()})
    builder = builder.config(map={"spark.ui.enabled": "false", "spark.log.level": "OFF"})
    spark = builder.master("local[*]").getOrCreate()
    cases, held = (spark.read.parquet(str(folder / f"{n}.parquet")) for n in ("cases", "held"))
    cases.selectExpr("sum(hash(*) % 2)").collect()

    started = time.perf_counter()
    model = treegen.learn(cases)
    seconds = time.perf_counter() - started
    accuracy = treegen.evaluate(folder / "held.parquet", model=model).accuracy
    rows = [["treegen", seconds, accuracy, model.rule_count, load()]]
    texts = [name for name, kind in cases.dtypes if kind == "string"]
    inputs = [f"{n}_code" if n in texts else n for n in cases.columns if n != "class"]
    for depth in (5, 12):
        stages = [
            StringIndexer(inputCols=texts, outputCols=[f"{name}_code" for name in texts]),
            VectorAssembler(inputCols=inputs, outputCol="features"),
            DecisionTreeClassifier(labelCol="class_code", maxDepth=depth),
        ]
        started = time.perf_counter()
        fitted = Pipeline(stages=stages).fit(cases.fillna(500))
        took = time.perf_counter() - started
        right = fitted.transform(held.fillna(500)).where("prediction = class_code").count()
        leaves = fitted.stages[-1].numNodes // 2 + 1
        rows.append([f"MLlib, {depth} deep", took, right / HELD_OUT, leaves, load()])
    spark.stop()
    print_table(
        f"Spark, {ROWS:,} rows",
        ["learner", "time", "treegen's time over it", "held-out accuracy", "leaves", "load"],
        [
            [name, f"{took:.1f} s", f"{seconds / took:.2f}", f"{share:.2%}", *rest]
            for name, took, share, *rest in rows
        ],
    )


BENCHMARKS = {"duckdb": in_duckdb, "larger": larger, "planted": planted, "spark": on_spark}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            BENCHMARKS[chosen](Path(scratch))
