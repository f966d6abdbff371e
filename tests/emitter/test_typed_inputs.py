"""Rules learned from typed data take typed values, and give a boolean label back as one."""

import json
import sys
from datetime import timedelta, timezone

import pytest
from support.accounts import account_model, accounts
from support.places import program
from support.runners import csharp, output_of, runner
from support.sql import ENGINES, sql_of

import treegen

MEMBERS = {"basic": "Basic", "Plus": "Plus", "pro max": "ProMax"}


def records():
    """Each column is missing in some."""
    found = accounts(1, 60)
    return [{**r, list(r)[n % 5]: None} if n % 3 == 0 else r for n, r in enumerate(found)]


def calls(call, field, between, **formats):
    """A call for each record, with a `field` for each value that it has."""

    def literal(name, value):
        member = MEMBERS.get(value, "")
        text = json.dumps(value, default=str)
        return formats[name].format(
            text, member=member, upper=str(value).upper().replace(" ", "_"), t=value
        )

    fields = ([field(k, literal(k, v)) for k, v in r.items() if v is not None] for r in records())
    return "\n".join(call.replace("§", between.join(each)) for each in fields)


def pascal(name):
    return name[0].upper() + name[1:]


def in_python(folder):
    east = timezone(timedelta(hours=9))
    given = [{**r, "opened": r["opened"] and r["opened"].astimezone(east)} for r in records()]
    (folder / "rules.py").write_text(treegen.emit(account_model()))
    main = f"import datetime, rules\nfor record in {given}: print(repr(rules.classify(record)))"
    return output_of(sys.executable, "-c", main, cwd=folder)


def in_javascript(folder):
    (folder / "rules.mjs").write_text(treegen.emit(account_model(), "javascript"))
    (folder / "main.mjs").write_text(
        f"""import {{ classify }} from "./rules.mjs";
        for (const r of {json.dumps(records(), default=str)})
          console.log(JSON.stringify(classify({{ ...r, opened: r.opened && new Date(r.opened) }})));"""
    )
    return output_of("env", "TZ=Asia/Tokyo", program("node"), "main.mjs", cwd=folder)


def in_typescript(folder):
    (folder / "rules.ts").write_text(treegen.emit(account_model(), "typescript"))
    lines = calls(
        "print(classify({ ...none, § }));",
        "{}: {}".format,
        ", ",
        **dict.fromkeys(["autoPay", "tenure", "spend", "internetService"], "{}"),
        opened="{{ year: {t.year}, month: {t.month}, day: {t.day}, hour: 0, minute: 0, second: 0 }}",
    )
    none = json.dumps(dict.fromkeys(records()[0]))
    (folder / "main.ts").write_text(
        f'import {{ classify }} from "./rules";\nconst none = {none} as const;\n'
        f"const print = (label: boolean) => console.log(label);\n{lines}"
    )
    output_of(program("prettier"), "--no-config", "--check", "rules.ts", cwd=folder)
    flags = ["--strict", "--noUnusedLocals", "--target", "es2022", "--module", "commonjs"]
    output_of(program("tsc"), *flags, "--skipLibCheck", "main.ts", cwd=folder)
    return output_of(program("node"), "main.js", cwd=folder)


def in_go(folder):
    (folder / "rules.go").write_text(treegen.emit(account_model(), "go", name="main"))
    lines = calls(
        "fmt.Println(true && Classify(Features{§}))",
        lambda name, value: f"{pascal(name)}: {value}",
        ", ",
        autoPay="of({})",
        tenure="of[int64]({})",
        spend="of[float64]({})",
        internetService="InternetServiceValue{member}",
        opened='of(time.Date({t.year}, {t.month}, {t.day}, {t.hour}, 0, 0, 0, time.UTC).In(time.FixedZone("", 32400)))',
    )
    (folder / "main.go").write_text(
        'package main\nimport ("fmt"; "time")\nfunc of[T any](value T) *T { return &value }\n'
        f"func main() {{\n{lines}\n}}"
    )
    assert not output_of(program("gofmt"), "-d", "rules.go", cwd=folder)
    return output_of(program("go"), "run", "main.go", "rules.go", cwd=folder)


def in_java(folder):
    (folder / "Rules.java").write_text(treegen.emit(account_model(), "java"))
    lines = calls(
        "f = new Rules.Features(); § System.out.println(true && Rules.classify(f));",
        "f.{} = {};".format,
        " ",
        autoPay="{}",
        tenure="{}L",
        spend="{}",
        internetService="Rules.InternetServiceValue.{upper}",
        opened="java.time.LocalDateTime.of({t.year}, {t.month}, {t.day}, 0, 0)",
    )
    (folder / "Main.java").write_text(
        f"class Main {{ public static void main(String[] none) {{ Rules.Features f; {lines} }} }}"
    )
    output_of(program("javac"), "-Xlint:all", "-Werror", "Main.java", "Rules.java", cwd=folder)
    return output_of(program("java"), "Main", cwd=folder)


def in_rust(folder):
    (folder / "rules.rs").write_text(treegen.emit(account_model(), "rust"))
    names = {"autoPay": "auto_pay", "internetService": "internet_service"}
    lines = calls(
        'println!("{}", u8::from(classify(&Features { §, ..Default::default() })) == 1);',
        lambda name, value: f"{names.get(name, name)}: Some({value})",
        ", ",
        **dict.fromkeys(["autoPay", "tenure", "spend"], "{}"),
        internetService="InternetServiceValue::{member}",
        opened="DateTime {{ year: {t.year}, month: {t.month}, day: {t.day}, hour: 0, minute: 0, second: 0 }}",
    )
    (folder / "main.rs").write_text(
        f"mod rules;\nuse rules::*;\n#[allow(clippy::all)]\nfn main() {{\n{lines}\n}}"
    )
    output_of(program("rustfmt"), "--edition", "2021", "--check", "rules.rs", cwd=folder)
    output_of(program("clippy-driver"), "--edition", "2021", "-Dwarnings", "main.rs", cwd=folder)
    return output_of(folder / "main")


def in_csharp(folder):
    (folder / "Rules.cs").write_text(treegen.emit(account_model(), "csharp"))
    lines = calls(
        "System.Console.WriteLine(true && Rules.Classify(new() { § }));",
        lambda name, value: f"{pascal(name)} = {value}",
        ", ",
        **dict.fromkeys(["autoPay", "tenure", "spend"], "{}"),
        internetService="Rules.InternetServiceValue.{member}",
        opened="new({t.year}, {t.month}, {t.day})",
    )
    (folder / "Main.cs").write_text(lines)
    return output_of(*csharp.compile_program(folder, ["Rules.cs"]))


@pytest.mark.parametrize(
    "run", [in_python, in_javascript, in_typescript, in_go, in_java, in_rust, in_csharp]
)
@pytest.mark.slow
def test_code(run, tmp_path):
    expected = list(map(account_model().predict, records()))
    assert list(map(json.loads, run(tmp_path).lower().split())) == expected
    assert {id(label) for label in expected} == {id(True), id(False)}


@pytest.mark.parametrize("engine", ENGINES)
def test_sql(engine):
    moment = {"sqlite": "TEXT", "mysql": "DATETIME", "spark": "TIMESTAMP"}.get(
        engine, "TIMESTAMPTZ"
    )
    types = ["INTEGER", "BOOLEAN", "INTEGER", "TEXT", "DOUBLE PRECISION", moment]
    columns = dict(zip(["n", *records()[0]], types))
    given = records()
    if engine == "sqlite":
        given = [{**r, "opened": r["opened"] and r["opened"].isoformat()} for r in given]
    rows = [(n, *record.values()) for n, record in enumerate(given)]
    found = sorted(runner(engine).score(sql_of(account_model(), engine), columns, rows))
    assert [row[-1] for row in found] == list(map(account_model().predict, records()))
