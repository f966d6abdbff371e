"""Rules learned from the public data agree with their model on every row, in every target."""

import csv
import mailbox
import shutil

import pytest
from support.conformance import assert_agrees
from support.features import keys_of
from support.linters import assert_clean_javascript, assert_clean_python
from support.places import PUBLIC_TABLES
from support.runners import CODE_TARGETS, marked, runner

import treegen
from treegen.emitter.verify import verify_python
from treegen.model.values.mail import message_fields

LINTERS = {"python": assert_clean_python, "javascript": assert_clean_javascript}
AWKWARD_TABLES = ("names", "numbers", "one-class", "staircase", "values")


def learned(path, algorithm):
    with path.open(newline="", encoding="utf-8") as file:
        return treegen.learn(path, algorithm=algorithm), list(csv.DictReader(file))


@pytest.fixture(scope="module")
def tables(public_data):
    return [learned(public_data / f"tables/{name}.csv", "c45") for name in PUBLIC_TABLES]


@pytest.fixture(scope="module")
def awkward(public_data):
    return [learned(public_data / f"awkward/{name}.csv", "id3") for name in AWKWARD_TABLES]


@pytest.fixture(scope="module")
def texts(public_data):
    return [
        learned(public_data / f"text/{name}.csv", "c45") for name in ("sms-spam", "reuters-grain")
    ]


@pytest.fixture(scope="module")
def mail(public_data, tmp_path_factory):
    """A cascade, and the messages. `mailbox` opens a file for writing, so it gets copies."""
    paths, messages = sorted(public_data.glob("mail/*.mbox")), []
    for path in paths:
        box = mailbox.mbox(shutil.copyfile(path, tmp_path_factory.mktemp("mail") / path.name))
        messages += map(box.get_bytes, box.keys())
        box.close()
    return treegen.learn(paths, algorithm="c45", cascade=True), messages


def only_tested(model, rows):
    names = [key for feature in model.tested_features for key in keys_of(feature)]
    return model, [{name: row[name] for name in names if name in row} for row in rows]


@pytest.mark.toolchains
@pytest.mark.parametrize("target", ["python", "tcl", "javascript"])
def test_tables_texts_and_mail(target, tables, texts, mail, tmp_path):
    model, messages = mail
    batches = [*tables, *texts, (model, list(map(message_fields, messages)))]
    assert_agrees(target, [only_tested(*batch) for batch in batches], tmp_path)
    if target in LINTERS:
        LINTERS[target](tmp_path)


@pytest.mark.parametrize("target", marked(["c", "sqlite", "duckdb", "postgres", "spark"]))
@pytest.mark.slow
def test_tables_in_the_targets_without_words(target, tables, tmp_path):
    assert_agrees(target, [only_tested(model, rows[:2000]) for model, rows in tables], tmp_path)


@pytest.mark.parametrize("target", CODE_TARGETS)
def test_awkward_tables_get_their_own_labels(target, awkward, tmp_path):
    found = runner(target).run(awkward, tmp_path)
    assert found == [[row[model.label] for row in rows] for model, rows in awkward]


@pytest.mark.slow
def test_whole_messages(mail):
    model, messages = mail
    source, module = treegen.emit(model, "python"), {}
    verify_python(source, model, [])
    exec(source, module)  # noqa: S102
    for message in messages:
        assert module["classify_message"](message) == model.predict(message_fields(message))
