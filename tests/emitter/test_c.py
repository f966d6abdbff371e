"""What is particular to C: its interface, its names, and its strings."""

import platform

import pytest
from support.conformance import assert_agrees, probe_records, staircase, word_staircase
from support.features import feature_of
from support.golf import GOLF_MODEL
from support.hostile import HOSTILE, everywhere
from support.random_models import leaf, model_of, split
from support.runners.c import printed_by

import treegen
from treegen.errors import EmitError
from treegen.model.tree import Membership, Threshold

SYSTEM = ("assert", "errno", "limits", "math", "signal", "stdbool", "stdint", "stdio", "stdlib")


def printed(folder, statements, flags=(), **models):
    """Runs the statements after including each model twice, under the name of its keyword."""
    lines = [f"#include <{name}.h>" for name in SYSTEM]
    for name, model in models.items():
        (folder / f"{name}.h").write_bytes(treegen.emit(model, "c", name=name).encode())
        lines += [f'#include "{name}.h"'] * 2
    source = "\n".join([*lines, "int main(void) {", statements, "}", ""])
    return printed_by(source, folder, flags=flags).split()


def category_model(*values, name="kind", **spellings):
    test = Membership(name, (values[:1], values[1:]))
    return model_of(
        [feature_of(name, "category", values, **spellings)], split(test, *map(leaf, "ab"))
    )


def test_two_headers_share_a_program(tmp_path):
    statements = """
        golf_features day = golf_all_missing();
        other_features nothing = other_all_missing();
        day.outlook = GOLF_OUTLOOK_SUNNY;
        puts(golf_label_name(golf_classify(&day)));
        day.humidity = 75;
        day.windy = golf_windy_from_string("yes");
        printf("%d ", golf_classify(&day) == GOLF_LABEL_PLAY);
        puts(other_label_name(other_classify(&nothing)));
    """
    flags = ["-O2", "-Wconversion", "-Wshadow", "-Wundef", "-Wswitch-enum", "-Wcast-qual"]
    found = printed(tmp_path, statements, flags, golf=GOLF_MODEL, other=GOLF_MODEL)
    assert found == ["Don't", "1", "Don't"]


@pytest.mark.parametrize("model", [GOLF_MODEL, category_model("x", "y"), model_of([], leaf("a"))])
def test_a_header_stands_alone_with_nothing_used(model, tmp_path):
    source = treegen.emit(model, "c")
    assert printed_by(f"{source}int main(void) {{}}\n", tmp_path) == ""


def test_strings_become_enums_and_zero_is_missing(tmp_path):
    model = category_model("missing", "rain", missing=("?",), variants={"RAIN": "rain"})
    expected = {
        **dict.fromkeys(["NULL", '""', '" "', '" ?"'], "0"),
        **dict.fromkeys(['"rain"', '"RAIN"', '"Rain"', r'"\t rain\r\n"'], "M_KIND_RAIN"),
        **dict.fromkeys(['"rai"', '"rains"', '"rain s"'], "M_KIND_UNSEEN"),
        '"missing"': "M_KIND_MISSING_2",
    }
    checks = (f'printf("%d ", m_kind_from_string({s}) == {name});' for s, name in expected.items())
    assert printed(tmp_path, "\n".join(checks), m=model) == ["1"] * len(expected)


def test_enumerators_keep_the_signs_that_tell_values_apart(tmp_path):
    model = category_model("<=50K", ">50K", "A+", "A-", "-1", "1", "full-time", "年")
    names = ["LE_50K", "GT_50K", "A_PLUS", "A_MINUS", "MINUS_1", "1", "FULL_TIME", "VALUE"]
    statements = "".join(f'printf("%d ", M_KIND_{name});' for name in names)
    assert printed(tmp_path, statements, m=model) == list("23456789")


def test_macros_and_keywords_are_not_names(tmp_path):
    names = ["linux", "unix", "errno", "stdin", "bool", "new", "restrict", "typeof", "NAN", "f"]
    model = staircase([feature_of(n, "number") for n in names], [Threshold(n, 0.0) for n in names])
    source = f"#define linux 1\n#define unix 1\n#include <errno.h>\n{treegen.emit(model, 'c')}"
    assert printed_by(f"{source}int main(void) {{}}\n", tmp_path) == ""


def test_a_feature_may_be_named_like_any_part_of_the_header(tmp_path):
    names = ["label", "features", "classify", "label_name", "kind", "kind_from_string", "allow"]
    names += ["rules_0_kind", "rules_0_label", "rules_0_features", "kind_x", "class", "spells"]
    features = [
        feature_of(name, "category", ("inexact", "x", "x missing", "last")) for name in names
    ]
    model = staircase(features, [Membership(name, (("x",), ())) for name in names])
    assert_agrees("c", [(model, probe_records(model))], tmp_path)
    assert "__" not in (tmp_path / "rules_0.h").read_text()


def test_hostile_text_is_harmless_in_every_place(tmp_path):
    texts = [*(text for text in HOSTILE if text != "\0"), "\x01ab7", "é9", "a???/"]
    models = list(map(everywhere, texts))
    assert_agrees("c", [(model, probe_records(model)) for model in models], tmp_path)
    for path in tmp_path.glob("*.h"):
        source = path.read_bytes().decode()
        assert source.replace("\n", "").isprintable()
        assert "??" not in source


@pytest.mark.parametrize("flag", ["-ffast-math", "-mfpmath=387"])
def test_inexact_arithmetic_must_be_asked_for(flag, tmp_path):
    if flag == "-mfpmath=387" and platform.machine() != "x86_64":
        flag = "-ffinite-math-only"
    with pytest.raises(AssertionError, match="Define GOLF_ALLOW_INEXACT"):
        printed(tmp_path, "", [flag], golf=GOLF_MODEL)
    assert printed(tmp_path, "", [flag, "-DGOLF_ALLOW_INEXACT"], golf=GOLF_MODEL) == []


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (word_staircase(["free"]), 'test the words of "body", and C cannot'),
        (category_model("a\0b", "c"), "A C string cannot hold"),
        (category_model("é" * 2048, "c"), "over 4,095 bytes"),
    ],
)
def test_what_is_refused(model, message):
    with pytest.raises(EmitError, match=message):
        treegen.emit(model, "c")


@pytest.mark.parametrize(
    ("name", "prefix"), [(None, "rules"), ("My rules-2", "my_rules_2"), ("2024", "rules_2024")]
)
def test_the_prefix(name, prefix):
    source = treegen.emit(GOLF_MODEL, "c", name=name, explain=True)
    assert f" {prefix}_classify(" in source
    assert f" {prefix}_find_rule(" in source
