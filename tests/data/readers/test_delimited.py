"""Delimited files whose dialect or first rows need more than a plain reading."""

import pytest
from support.cases import assert_reads_back, cases, csv_text, features, load, raw_rows, saved
from support.features import keys_of

import treegen
from treegen.data.block import concatenate
from treegen.data.notes import collecting
from treegen.data.readers import delimited
from treegen.data.sources import read_blocks
from treegen.model.recipe import ReadOptions

HEADER = ["size", "colour", "grade"]
ROWS = [
    [i % 10, "dark red" if i % 3 else "blue", "high" if i % 10 > 5 else "low"] for i in range(30)
]
CASES = dict(zip(HEADER, map(list, zip(*ROWS))))


@pytest.mark.parametrize("at", [0, 1, 2, 20, 29])
@pytest.mark.parametrize("title", ["", "Parts,,,,,,,\n,,,,,,,\n"])
def test_a_row_that_spills_into_unnamed_columns_is_a_case(at, title, tmp_path):
    rows = [row + [""] * 5 for row in [HEADER, *ROWS]]
    rows[at + 1][3:] = ["and", "then", "some", "more", "words"]
    assert cases(load(saved(tmp_path, title + csv_text(rows)))) == CASES


def test_remarks_above_a_sparse_table_are_no_cases(tmp_path):
    above = "Report,parts,,,\nColour,blue,,,\nYear,2024,,,\n"
    rows = [[*HEADER, "note", "more"], *([*row, "", ""] for row in ROWS)]
    assert cases(load(saved(tmp_path, above + csv_text(rows)), label="grade")) == CASES


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("quoting", [1, 2])
def test_single_quotes(delimiter, quoting, tmp_path):
    rows = [[size, colour.replace(" ", "', "), grade] for size, colour, grade in ROWS]
    dialect = {"delimiter": delimiter, "quotechar": "'"}
    path = saved(tmp_path, csv_text([HEADER, *rows], quoting=quoting, **dialect))
    dataset = load(path)
    assert cases(dataset) == CASES | {"colour": [row[1] for row in rows]}
    assert_reads_back(dataset, raw_rows(path, **dialect))


def test_apostrophes_are_no_quotes(tmp_path):
    names = ["'t Hooft", "'90s", "the Smiths'", "'quoted'"] * 3
    path = saved(tmp_path, csv_text([["x", "y"], *zip(names, "ab" * 6)]))
    assert cases(load(path))["x"] == names


@pytest.mark.parametrize("form", ["{} {} {}\n", "{:>6}  {:12}{:8}\r\n"])
@pytest.mark.parametrize("title", ["", "# parts, by size\n", "Some parts\n\n"])
def test_columns_between_spaces(form, title, tmp_path):
    text = "".join(form.format(a, f'"{b}"', c) for a, b, c in [HEADER, *ROWS])
    assert cases(load(saved(tmp_path, title + text, "parts.dat"))) == CASES


@pytest.mark.parametrize("header", ["x,y", "the first x,y"])
def test_spaces_in_cells_separate_nothing(header, tmp_path):
    dataset = load(saved(tmp_path, header + "\n" + "a b c,p\nd e f,q\n" * 5))
    assert list(cases(dataset).values()) == [["a b c", "d e f"] * 5, ["p", "q"] * 5]


def test_of_repeated_names_the_last_is_what_a_dict_reader_gives(tmp_path):
    header = "x,x_1,x,y\n"
    path = saved(tmp_path, header + "1,2,3,a\n" + header + "4,5,6,b\n")
    dataset = load(path)
    assert cases(dataset) == {"x_2": [1, 4], "x_1": [2, 5], "x": [3, 6], "y": ["a", "b"]}
    assert features(dataset)["x"].read(raw_rows(path)[0]) == 3
    assert keys_of(features(dataset)["x_2"]) == ("x_2",)
    assert 'under "x_2"' in dataset.notes[0]


@pytest.mark.parametrize(
    "declared",
    [
        "d\tc\td\td\td\nclass\t\t\tmeta\n",
        "low high\tcontinuous\tblue dark\\ red\tstring\tdiscrete\nc\tunit=mm\t\ti\t\n",
    ],
)
def test_oranges_types_and_roles(declared, tmp_path):
    rows = [[grade, size, colour, grade, size % 2] for size, colour, grade in ROWS]
    text = "grade\tsize\tcolour\tcopy\tcode\n" + declared + csv_text(rows, delimiter="\t")
    dataset = load(saved(tmp_path, text, "parts.tab"))
    assert cases(dataset) == CASES | {"code": ["0", "1"] * 15}
    assert (dataset.label, list(dataset.left_out)) == ("grade", ["copy"])


def test_single_letters_are_not_oranges(tmp_path):
    dataset = load(saved(tmp_path, "x\ty\n" + "c\td\nm\tc\n" * 3))
    assert cases(dataset) == {"x": ["c", "m"] * 3, "y": ["d", "c"] * 3}


@pytest.mark.parametrize("chunk", [7, 2**20])
def test_only_a_bare_na_among_quoted_words_is_missing(chunk, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", chunk)
    rows = '"clerk","NA","a,NA,\nb",TRUE,"p"\nNA,"US","c",NA,"q"\n' * 60
    path = saved(tmp_path, '"job","country","remark","ok","y"\n' + rows + '"x","US","c",NA,NA\n')
    with collecting():
        table = concatenate(list(read_blocks(path, ReadOptions())))
    marked = {name for name, column in table.columns.items() if column.missing == ("NA",)}
    assert marked - {"remark"} == {"job", "ok", "y"}
    assert table.columns["remark"].cells.to_pylist()[:2] == ["a,NA,\nb", "c"]


@pytest.mark.parametrize("rows", ['NA,"p"\nUS,"q"\n', 'NA,"p"\n"NA","q"\n'])
def test_na_is_a_value_where_quotes_do_not_settle_it(rows, tmp_path):
    path = saved(tmp_path, '"x","y"\n' + rows * 3)
    dataset = load(path)
    assert cases(dataset)["x"][0] == "NA"
    assert_reads_back(dataset, raw_rows(path))


@pytest.mark.parametrize("name", ["Unnamed: 0", "row#", "PassengerId", "Sr. No.", "index", "day"])
def test_a_counter_is_left_out_though_the_label_drifts(name):
    records = [{name: i, "x": i % 2, "y": "ab"[(i > 70) != (i % 9 == 0)]} for i in range(200)]
    assert (name in load(records).left_out) == (name != "day")
    assert not load(records, numeric=(name,)).left_out


def test_a_bare_na_among_quoted_words_is_missing_in_training_and_serving(tmp_path):
    lines = ['"job","y"', *['"clerk","a"', '"smith","a"', 'NA,"b"'] * 10]
    (path := tmp_path / "r.csv").write_text("\n".join(lines))
    model = treegen.learn(path)
    assert model.features[0].values == ("clerk", "smith")
    assert model.predict({"job": "NA"}) == model.predict({"job": None}) == "b"
    assert treegen.evaluate(path, model=model).accuracy == 1
