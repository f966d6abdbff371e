"""Phrases, prefixes, addresses and accents: in the model, in training data and in emitted code."""

import random
import unicodedata

import pyarrow as pa
import pytest
from support.conformance import assert_agrees, staircase
from support.features import feature_of
from support.linters import assert_clean_python
from support.runners import write_sources

from treegen.data.block import RawColumn
from treegen.data.infer import text
from treegen.data.infer.distinct import DistinctCells
from treegen.emitter.source import emit_source
from treegen.errors import EmitError
from treegen.model.tree import HasWord
from treegen.model.values.accents import compositions
from treegen.model.values.words import TOKENS, text_with, token_phrase, words

BODY = feature_of("body", "text", tokens=TOKENS)
PIECES = [
    *["cafe", "CAFE", "café", "vie", "Viê", "t", "I", "İ", "J", "ΣΑ", "и", "發", "12", "a@b.c"],
    *"\u0301\u0302\u0323\u0307\u030c\u0306   \n.@-*",
]


def harsh_texts(count):
    draw = random.Random(0)
    return ["".join(draw.choices(PIECES, k=draw.randrange(9))) for _ in range(count)]


def rules_on(tested, feature=BODY):
    return staircase([feature], [HasWord("body", token) for token in tested])


def encoded(texts, stop_words=()):
    column = text.text_column(BODY, DistinctCells("body", RawColumn(pa.array(texts))), stop_words)
    assert list(column.vocabulary) == sorted(set(column.vocabulary))
    rows = zip(column.starts, column.starts[1:])
    return [sorted(column.vocabulary[code] for code in column.words[a:b]) for a, b in rows]


def test_each_kind_of_token():
    assert words("Card, CHARGED", ("phrases",)) == {"card", "charged", "card charged"}
    assert words("a charged", ("prefixes",)) == {"a", "charged", "char*", "charg*", "charge*"}
    named = "Ann <A.B@Shop.com>, <dev.x.org>."
    assert words(named, ("addresses",)) - words(named) == {"a.b@shop.com", "@shop.com", "dev.x.org"}


def test_composed_and_decomposed_accents_are_one_word_except_in_older_models():
    composed = "Caf\u00e9 VI\u1ec6T \u0130zmir \u1f85\u03b4\u03b7\u03c2 \u0419\u043e\u0434"
    decomposed = unicodedata.normalize("NFD", composed)
    assert words(decomposed, ("accents",)) == words(composed) != words(decomposed)
    assert words("Vi\u00ea\u0323t vie\u0302\u0323t", ("accents",)) == {"vi\u1ec7t"}
    for spelled, letter in compositions().items():
        assert words(spelled, ("accents",)) == {letter}


def test_training_finds_the_same_tokens(monkeypatch):
    monkeypatch.setattr(text, "SLICE_BYTES", 500)
    texts = harsh_texts(600)
    assert encoded(texts) == [sorted(BODY.read_cell(each)) for each in texts]


def test_a_stop_word_is_not_tested_by_another_token():
    [found] = encoded(["my secret a@secret.io"], ["Secret"])
    assert found == ["a", "io", "my"]


@pytest.mark.parametrize("target", ["python", "tcl", "javascript"])
def test_emitted_code_splits_as_the_model_does(target, tmp_path):
    texts = harsh_texts(400)
    tokens = sorted(set().union(*(words(each, TOKENS) for each in texts)))
    draw = random.Random(1)
    chosen = [["cafe*"], ["vi\u1ec7"], ["i"], ["j\u030c"], ["@b.c"], ["cafe cafe"]]
    chosen += [draw.sample(tokens, size) for size in (3, 3, 10, 10, 100)]
    records = [{"body": each} for each in texts]
    assert_agrees(target, [(rules_on(tested), records) for tested in chosen], tmp_path)


def test_a_file_carries_only_the_splitting_that_it_needs(tmp_path):
    plain = emit_source(rules_on(["card"]), "python")
    assert not any(part in plain for part in ("ADDRESS", "words[i", "word[:end]", "\\u0301"))
    model = rules_on(["caf\u00e9", "a b", "charg*", "@b.c", "##"])
    [path] = write_sources([model], "python", tmp_path)
    assert "e\\u0301" in path.read_text("utf-8") and "a\\u0301" not in path.read_text("utf-8")
    assert_clean_python(tmp_path)


def test_a_token_that_the_feature_never_gives_is_refused():
    with pytest.raises(EmitError, match="phrases"):
        emit_source(rules_on(["a b"], feature_of("body", "text")), "python")


def test_a_text_that_has_a_token():
    for token in ["card", "###", "a b", "charg*", "@b.c", "a@b.c", "dev.x.org"]:
        assert token in words(text_with(token), TOKENS)
    assert token_phrase("charg*") == 'a word that starts with "charg"'
