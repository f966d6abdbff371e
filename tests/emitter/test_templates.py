"""`--templates`, the header, and the registry."""

from dataclasses import replace
from pathlib import Path

import pytest
from support.golf import GOLF_MODEL

import treegen
from treegen.emitter.source import emit_source, is_emitted
from treegen.emitter.targets import target_for
from treegen.emitter.verify import verify_python
from treegen.errors import EmitError, OptionError
from treegen.model.recipe import EmitOptions, Recipe


def with_templates(folder, files, target="python"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return emit_source(GOLF_MODEL, target, EmitOptions(templates=folder))


@pytest.mark.parametrize(("target", "mark"), [("python", "#"), ("tcl", "#"), ("javascript", "//")])
def test_a_licence_takes_three_lines(target, mark, tmp_path):
    template = (
        f'{{% extends "builtin/{target}/module.j2" %}}\n'
        f"{{% block preamble %}}{mark} SPDX-License-Identifier: MIT\n"
        "{% endblock %}\n"
    )
    source = with_templates(tmp_path, {f"{target}/module.j2": template}, target)
    assert source == f"{mark} SPDX-License-Identifier: MIT\n" + emit_source(GOLF_MODEL, target)
    assert is_emitted(source)


def test_a_part_can_be_replaced_and_an_edit_shows(tmp_path):
    for word in ("first", "second"):
        files = {"tcl/readers.j2": '{% include "note.txt" %}', "note.txt": f"# {word}\n"}
        assert with_templates(tmp_path, files, "tcl").endswith(f"}}\n# {word}\n")


def test_a_module_may_do_without_the_rules_template(tmp_path):
    files = {"python/module.j2": "x=1", "python/rules.j2": ""}
    assert with_templates(tmp_path, files) == "x = 1\n"


def test_a_template_may_define_a_dataclass(tmp_path):
    template = (
        '{% extends "builtin/python/module.j2" %}{% block footer %}\n'
        "from dataclasses import dataclass\n@dataclass\nclass Day:\n    outlook: str\n"
        "{% endblock %}"
    )
    source = with_templates(tmp_path, {"python/module.j2": template})
    assert "class Day" in source
    verify_python(source, GOLF_MODEL, [])


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("\n{{ licence }}", r"module.j2, line 2: 'licence' is undefined"),
        ("\n\n{% if %}", r"module.j2, line 3: Expected an expression"),
        ("{{ 1 / 0 }}", "line 1: division by zero"),
        ("{{ labels.__class__.__name__ }}", "unsafe"),
        ("{{ labels.append('x') }}", "unsafe"),
        ('{% include "nowhere.j2" %}', "there is no template nowhere.j2"),
        ('{% include "../private.txt" %}', "outside the folder"),
        ('{% include "link.j2" %}', "outside the folder"),
        ('{% include "python/module.j2" %}', "builtin/"),
        ('{% extends "python/module.j2" %}', "builtin/"),
        ("def (", "did not write valid Python"),
    ],
)
def test_a_bad_template_gets_a_message(template, message, tmp_path):
    (tmp_path / "private.txt").write_text("# private")
    (tmp_path / "house").mkdir()
    (tmp_path / "house/link.j2").symlink_to(tmp_path / "private.txt")
    with pytest.raises(EmitError, match=message):
        with_templates(tmp_path / "house", {"python/module.j2": template})


def test_a_folder_that_replaces_nothing_is_refused(tmp_path):
    with pytest.raises(OptionError, match="python/module.j2"):
        with_templates(tmp_path, {"module.j2": ""})


def test_the_header_names_the_data_and_the_way_to_retrain():
    recipe = Recipe((Path("/b/more.csv"), Path("/z/golf.csv")), "3fa1c0de" + "0" * 56)
    source = emit_source(replace(GOLF_MODEL, recipe=recipe), "python", model_file="my golf.json")
    assert source.split("\n")[4:8] == [
        '''Predicts:  "Result", one of "Don't", "Play"''',
        "Data:      golf.csv, more.csv, 14 cases, sha256 3fa1c0de",
        "Rules:     5, wrong on 0 training cases",
        "Retrain:   treegen update 'my golf.json'",
    ]
    assert "Rebuild" not in emit_source(GOLF_MODEL, "python", model_file="golf.tree.json")
    assert not is_emitted("print('by hand')\n")


def test_the_extension_names_the_target():
    assert [target_for(name) for name in ("a.b.py", "RULES.TCL")] == ["python", "tcl"]
    with pytest.raises(OptionError, match=r"rules.js: .* \.mjs \(javascript\)"):
        target_for("rules.js")
    with pytest.raises(OptionError, match='Did you mean "python"'):
        emit_source(GOLF_MODEL, "pyhton")


def test_a_house_template_gets_what_the_docs_list(tmp_path):
    scripts = "header labels functions inputs needs constants grammar words explain tables"
    names = {
        "python": f"{scripts} rules imports label_type aliases mail has_twin_branches",
        "tcl": f"{scripts} namespace",
        "sql": "header dialect table answers lookups inputs shared lateral",
        "c": "header functions prototypes prefix macro_prefix blanks labels fields",
    }
    for target, context in names.items():
        asks = "".join(
            f"{{{{ 'lacks {name}' if {name} is undefined else '' }}}}" for name in context.split()
        )
        (tmp_path / target).mkdir()
        (tmp_path / target / "module.j2").write_text(
            f'{{% extends "builtin/{target}/module.j2" %}}'
            f"{{% block footer %}}# house {asks}\n{{% endblock %}}"
        )
        source = treegen.emit(
            GOLF_MODEL, target, explain=target in ("python", "tcl"), templates=tmp_path
        )
        assert source.rstrip().endswith("# house") or "# house \n" in source, source[-200:]
