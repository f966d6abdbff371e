"""Each way of saving one table gives the cases and the rules of the clean file."""

import gzip
import json

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from support.cases import assert_reads_back, cases, csv_text, load, pipe, raw_rows, saved
from support.features import cell_of, keys_of, notations_of, variants_of

import treegen
from treegen.data.readers import delimited

HEADER = ["region", "price", "share", "result"]
ROWS = [
    [
        ("North", "South East", "West")[i % 3],
        None if i % 11 == 5 else (i * 731 % 40 - 4) * 250.5,
        i * 7 % 10,
        "drop" if i % 3 == 1 or (i % 11 != 5 and i * 731 % 40 > 25) else "keep",
    ]
    for i in range(60)
]
TABLE = [HEADER, *ROWS]
CLEAN = csv_text(TABLE)
RECORDS = [dict(zip(HEADER, row)) for row in ROWS]


def respelled(column, spell, **dialect):
    at = HEADER.index(column)
    rows = [[*row[:at], spell(row[at], i), *row[at + 1 :]] for i, row in enumerate(ROWS)]
    return csv_text([HEADER, *rows], **dialect)


def prices(spell, missing="", **dialect):
    return respelled("price", lambda x, _: missing if x is None else spell(x), **dialect)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def accounting(number):
    return f" $ ({-number:,.2f})" if number < 0 else f" $   {number:,.2f} "


# csv.DictReader gives the raw rows of these, under the dialect.
PLAIN_FORMS = {
    "semicolons": (csv_text(TABLE, delimiter=";"), {"delimiter": ";"}),
    "tabs": (csv_text(TABLE, delimiter="\t"), {"delimiter": "\t"}),
    "bars": (csv_text(TABLE, delimiter="|"), {"delimiter": "|"}),
    "decimal commas": (
        prices(lambda x: str(x).replace(".", ","), delimiter=";"),
        {"delimiter": ";"},
    ),
    "quoted decimal commas": (prices(lambda x: str(x).replace(".", ",")), {}),
    "thousands commas": (prices("{:,}".format), {}),
    "thousands points": (prices(german, delimiter=";"), {"delimiter": ";"}),
    "thousands spaces": (prices(lambda x: german(x).replace(".", "\u202f")), {}),
    "thousands apostrophes": (prices(lambda x: f"{x:,}".replace(",", "'")), {}),
    "dollars": (prices("${:,.2f}".format), {}),
    "euros": (prices(lambda x: german(x) + "\u00a0\u20ac"), {}),
    "no-break spaces": (prices("\u00a0{}\u00a0".format), {}),
    "currency codes": (prices("CHF {}".format), {}),
    "accounting": (prices(accounting), {}),
    "accounting zeros": (prices(lambda x: accounting(x) if x else " $   -  "), {}),
    "zeros in euros": (prices(lambda x: (german(x) if x else " -  ") + " \u20ac "), {}),
    "minus signs": (prices(lambda x: str(x).replace("-", "\u2212")), {}),
    "trailing minus": (prices(lambda x: f"{-x}-" if x < 0 else x), {}),
    "percent": (respelled("share", lambda x, _: f"{x} %"), {}),
    **{f"marker {m}": (prices(str, m), {}) for m in ("?", "NA", "n/a", "null", "-", "#DIV/0!")},
    "BOM": ("\ufeff" + CLEAN, {}),
    "BOM and quotes": ("\ufeff" + csv_text(TABLE, quoting=1), {}),
    "CRLF": (CLEAN.replace("\n", "\r\n"), {}),
    "CR": (CLEAN.replace("\n", "\r"), {}),
    "no last line end": (CLEAN.rstrip(), {}),
    "blank lines": (CLEAN.replace("\n", "\n\n"), {}),
    "empty trailing columns": (CLEAN.replace("\n", ",,\n"), {}),
    "trailing separators below the header": (csv_text([HEADER, *(r + [""] for r in ROWS)]), {}),
    "spaces": (CLEAN.replace(",", " , "), {}),
    "letter case": (respelled("region", lambda x, i: x if i % 7 else x.upper()), {}),
    "spacing": (respelled("region", lambda x, i: x if i % 7 else x.replace(" ", "  ")), {}),
    "label case": (respelled("result", lambda x, i: x if i % 7 else x.title()), {}),
    "quoted line breaks": (respelled("region", lambda x, i: x if i % 7 else x + "\r\n"), {}),
    "index column": (csv_text([["", *HEADER], *([i, *r] for i, r in enumerate(ROWS))]), {}),
}
# Each with the options that it needs.
OTHER_FORMS = {
    "title rows": ("Sales by region\n\n" + CLEAN, {}),
    "padded title rows": ("Sales,,,\nExported,today,,\n,,,\n" + CLEAN, {}),
    "title with commas": ("Sales, by region, 2024, final\n\n" + CLEAN, {}),
    "long title": ("Sales, by region, 2024, final, net\n" + CLEAN, {}),
    "group names": ("Where,How much,,What\n" + CLEAN, {}),
    "separator line": ("sep=;\n" + csv_text(TABLE, delimiter=";"), {}),
    "blank rows": (CLEAN.replace("\nWest", "\n,,,\n  \nWest") + ",,,\n", {}),
    "spaces before quotes": (csv_text(TABLE, quoting=1).replace(",", ", "), {}),
    "files joined end to end": (csv_text([*TABLE[:20], HEADER, *TABLE[20:]]), {}),
    "unlabelled totals": (CLEAN + "Total,123456,270,\n", {}),
    "footer": (CLEAN + '\nConfidential\n"Acme, Inc."\nExported,today\n\n', {}),
    "database shell": (CLEAN.replace("\n", "\n------,-----,--,--\n", 1) + "\n(60 rows)\n", {}),
    "Markdown": (
        csv_text([["", *r, ""] for r in [HEADER, [":---"] * 4, *ROWS]], delimiter="|"),
        {},
    ),
    "gzip": (gzip.compress(CLEAN.encode()), {}),
    "UTF-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "colons": (csv_text(TABLE, delimiter=":"), {"delimiter": ":"}),
    "own marker": (prices(str, "-999"), {"missing": ("-999",)}),
    "JSON Lines": ("".join(json.dumps(r) + "\n" for r in RECORDS), {}),
    "JSON array": (json.dumps(RECORDS, indent=2), {}),
    "JSON without nulls": (
        "\n".join(json.dumps({k: v for k, v in r.items() if v is not None}) for r in RECORDS),
        {"format": "jsonl"},
    ),
}


@pytest.fixture(scope="module")
def assert_clean(tmp_path_factory):
    clean = saved(tmp_path_factory.mktemp("clean"), CLEAN)
    expected, trees = cases(load(clean)), treegen.learn(clean, algorithm="c45").trees
    assert expected == {name: [record[name] for record in RECORDS] for name in HEADER}
    assert len(trees[0]) > 3

    def check(data, **options):
        dataset = load(data, **options)
        assert cases(dataset) == expected
        assert_reads_back(dataset, dataset.examples)
        assert treegen.learn(data, algorithm="c45", **options).trees == trees
        return dataset

    return check


@pytest.mark.parametrize("form", PLAIN_FORMS)
def test_features_read_the_raw_rows_of(form, assert_clean, tmp_path):
    content, dialect = PLAIN_FORMS[form]
    path = saved(tmp_path, content)
    assert_reads_back(assert_clean(path), raw_rows(path, **dialect))


@pytest.mark.parametrize("form", OTHER_FORMS)
def test_other_forms(form, assert_clean, tmp_path):
    content, options = OTHER_FORMS[form]
    assert_clean(saved(tmp_path, content, "cases"), **options)


def test_a_clean_file_needs_no_handling(tmp_path):
    path = saved(tmp_path, CLEAN)
    dataset = load(path)
    features = (column.feature for column in dataset.columns)
    handling = [
        (keys_of(f)[1:], cell_of(f).missing, variants_of(f), notations_of(f)) for f in features
    ]
    assert handling == [((), (), {}, ())] * 3
    assert (dataset.notes, dataset.left_out, dataset.sources) == ((), {}, (path.resolve(),))
    assert list(dataset.examples) == raw_rows(path)


@pytest.mark.parametrize("content", [CLEAN.encode(), gzip.compress(CLEAN.encode(), mtime=0)])
def test_standard_input(content, monkeypatch):
    pipe(monkeypatch, content)
    dataset = load("-")
    assert (cases(dataset), dataset.sources) == (cases(load(RECORDS)), ())


def test_several_files_may_order_and_spell_their_columns_differently(assert_clean, tmp_path):
    second = [[" RESULT", "Share", "price", "region"], *(row[::-1] for row in ROWS[25:])]
    paths = [saved(tmp_path, csv_text(TABLE[:26]), "a.csv")]
    paths.append(saved(tmp_path, csv_text(second, delimiter=";").replace(".", ","), "b.csv"))
    rows = raw_rows(paths[0]) + raw_rows(paths[1], delimiter=";")
    assert_reads_back(assert_clean(paths), rows)
    assert_clean(tmp_path)
    assert load(path for path in paths).sources == tuple(path.resolve() for path in paths)


def test_no_header(tmp_path):
    found = cases(load(saved(tmp_path, csv_text(ROWS)), header=False))
    assert list(found) == ["column1", "column2", "column3", "column4"]
    assert list(found.values()) == list(cases(load(RECORDS)).values())


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pd.DataFrame,
        lambda records: pd.DataFrame(records).convert_dtypes(),
        lambda records: pd.DataFrame(records, dtype=object),
        lambda records: pd.DataFrame(records).astype({"region": "category", "price": "float32"}),
        pl.DataFrame,
        lambda records: pl.DataFrame(records).cast({"region": pl.Categorical}),
        pa.Table.from_pylist,
    ],
)
def test_frames(convert, assert_clean):
    assert_clean(convert(RECORDS))


@pytest.mark.parametrize("name", ["cases.parquet", "cases"])
def test_parquet(name, assert_clean, tmp_path):
    frame = pd.DataFrame(RECORDS, index=[f"r{i}" for i in range(len(RECORDS))])
    pyarrow.parquet.write_table(pa.Table.from_pandas(frame), tmp_path / name, row_group_size=25)
    assert_clean(tmp_path / name)


def test_workbook(assert_clean, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Sales 2024")
    for row in [["Sales"], [], *TABLE]:
        sheet.append([None, *row])
    book.save(tmp_path / "cases.xlsx")
    assert "--sheet" in assert_clean(tmp_path / "cases.xlsx").notes[0]
    assert_clean(tmp_path / "cases.xlsx", sheet="sales2024")
    assert_clean(tmp_path / "cases.xlsx", sheet="2")
    with pytest.raises(treegen.TreegenError, match='no sheet "Costs".*"Sales 2024"'):
        load(tmp_path / "cases.xlsx", sheet="Costs")


@pytest.mark.parametrize("size", range(1, 30, 2))
def test_a_footer_is_found_wherever_a_chunk_ends(size, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", size)
    dataset = load(saved(tmp_path, "a,b\n" + "1,x\n2,y\n" * 55 + "\nThe end\nof it\n"))
    assert cases(dataset)["a"] == [1, 2] * 55
    (note,) = dataset.notes
    assert note.startswith("Skipped the text below") and note.endswith('row 113, "The end".')
