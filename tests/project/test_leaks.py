"""What users commit or paste holds no value that the rules do not need, and no password."""

import pickle
import re

import pytest
from cli.command import read, run, start, write

import treegen
from treegen.engines.database import public_address
from treegen.passwords import without_passwords

pytestmark = pytest.mark.usefixtures("project")


def patients(addresses=61, by_address=False):
    return [
        {
            "email": (f"p{i % addresses}@clinic.example" if i % 50 else "P0@clinic.example"),
            "x": i % 10,
            "y": "ab"[i % addresses < 3 if by_address else i % 10 > 5],
        }
        for i in range(300)
    ]


def addresses(text):
    return set(re.findall(r"(?i)p\d+@clinic", text))


def test_a_model_holds_no_value_of_an_untested_column():
    rows = patients()
    treegen.build(rows, ["r.py", "r.h", "r.html"])
    assert not addresses(read("r.tree.json") + read("r.py") + read("r.h") + read("r.html"))
    evaluated = treegen.evaluate(rows, folds=2).model
    distilled = treegen.distill(lambda row: row["x"] > 5, rows, "y", folds=2)
    assert b"@clinic" not in pickle.dumps([treegen.learn(rows), evaluated, distilled])


def test_a_column_that_becomes_forbidden_leaves_no_values_behind():
    treegen.build(patients(7, by_address=True), "r.h")
    assert len(addresses(read("r.tree.json"))) >= 7
    write("p.toml", 'never_test = ["email"]')
    treegen.update_files("r.tree.json", patients(7, by_address=True), policy="p.toml")
    assert not addresses(read("r.tree.json"))


def test_a_pinned_identifier_keeps_only_the_pinned_value():
    write("p.toml", '[[rule]]\nname = "one"\nwhen.email = "p7@clinic.example"\nlabel = "a"')
    model = treegen.build(patients(300), ["r.py", "r.h", "r.html"], policy="p.toml").model
    assert addresses("".join(map(read, ["r.tree.json", "r.py", "r.h", "r.html"]))) == {"p7@clinic"}
    assert [model.predict({"email": f"p{i}@clinic.example", "x": 7}) for i in (7, 8)] == ["a", "b"]
    assert not treegen.drift(model, patients(300))


def test_a_change_of_a_tested_column_s_values_is_reported():
    old, new = (treegen.learn(patients(count, by_address=True)) for count in (7, 8))
    assert 'Values of "email" added: "p7@clinic.example".' in treegen.diff(old, new).schema


# Each server is a socket in a folder that does not exist.
@pytest.mark.parametrize(
    "secret",
    [
        "postgresql://u:s3cr3t@%2Fabsent/db",
        "POSTGRESQL://u:s3cr3t@%2Fabsent/db",
        "jdbc:postgresql://%2Fabsent/db?user=u&password=s3cr3t",
        "postgresql://u:s3/cr3t@%2Fabsent/db",
        "host=/absent user=u password=s3cr3t",
        "host=/absent password='s3 cr3t' user=u",
        "Server=absent;Uid=u;Pwd={s3;cr3t};",
        "u:s3cr3t@unix(absent)/db",
    ],
)
def test_no_message_shows_a_password(secret):
    treegen.build(patients(), "r.py")
    write("d.csv", "x,y\n1,a\n2,b\n")
    for line in [
        "build {} --query t",
        "build d.csv --test {}",
        "build d.csv -o {}",
        "build d.csv --label {}",
        "build d.csv --max-leaves {}",
        "drift {} r.tree.json",
        "show r.tree.json {}",
        "{}",
    ]:
        assert "cr3t" not in run(line.format(f'"{secret}"'), status=2).output
    with pytest.raises(treegen.TreegenError) as raised:
        treegen.load(secret)
    assert "cr3t" not in repr(raised.value)


def test_a_password_with_a_blank_is_known_from_the_command_line():
    with start("show 'postgresql://u:my s3cr3t@%2Fabsent/db'") as process:
        assert b"u:***@" in process.communicate()[1]


def test_ordinary_text_is_left_alone():
    text = 'd.csv, row 3: "from" holds "ann@example.com", "mailto:bo@example.com" and "08:30".'
    assert without_passwords(text) == text


def test_an_at_sign_may_stand_in_a_parameter():
    assert public_address("postgresql://db:5432/bank?user=ann@corp") == "postgresql://db:5432/bank"
