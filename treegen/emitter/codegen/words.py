"""What emitted code must know to split a text into the tokens that its rules test."""

from collections.abc import Callable, Iterable
from typing import Any

from treegen.emitter.codegen.syntax import ascii_only
from treegen.errors import EmitError
from treegen.model.conditions import Word
from treegen.model.rules.ruleset import RuleSet
from treegen.model.schema import Feature
from treegen.model.values import accents, words
from treegen.prose import quoted

_ABOUT = {
    "shapes": "the shape of each run of digits: ##### for 87121",
    words.PHRASES: 'each two words in a row: "credit card"',
    words.PREFIXES: 'the start of each word: "charg*" for charge, charged or charging',
    words.ADDRESSES: 'each address, and its domain: "ann@example.com", "@example.com"',
}


def words_grammar(rules: RuleSet, literal: Callable[[str], str]) -> dict[str, Any]:
    """`literal` gives a string in ASCII."""
    texts = [feature for feature in rules.features if feature.kind == "text"]
    by_text = {f: {t.word for t in rules.tests[f.name] if isinstance(t, Word)} for f in texts}
    _check_split_alike(by_text)
    tested = set().union(*by_text.values())
    kinds = {"shapes" if words.shape_digits(token) else words.kind_of(token) for token in tested}
    has_accents = any(words.ACCENTS in feature.tokens for feature in texts)
    folds = [*(compositions_for(tested) if has_accents else ()), *words.FOLDS]
    lengths = {len(token) - 1 for token in tested if words.kind_of(token) == words.PREFIXES}
    first, *middle, last = words.LETTERS
    lines = [f"[{first}", *middle, f"{last}]+", f"|[{words.UNSPACED_LETTERS}]"]
    return {
        "about": [about for kind, about in _ABOUT.items() if kind in kinds],
        **{kind: kind in kinds for kind in _ABOUT},
        # Engines differ in how they escape a character, so the string does that.
        "pattern": [literal(line.encode().decode("unicode-escape")) for line in lines],
        "folds": [(literal(letter), literal(folded)) for letter, folded in folds],
        "digit_mark": words.DIGIT_MARK,
        "prefix_mark": words.PREFIX_MARK,
        "prefix_lengths": sorted(lengths.intersection(words.PREFIX_LENGTHS)),
        "marks": [ascii_only(accents.FIRST_MARK), ascii_only(accents.LAST_MARK)],
        "address": words.ADDRESS,
    }


def compositions_for(tested: Iterable[str]) -> list[tuple[str, str]]:
    """Those that make a tested letter, or use up a tested mark.

    Without any other, a word keeps a mark that no test names, and so matches none either way.
    """
    letters = set("".join(tested))
    pairs = accents.compositions().items()
    return [(spelled, letter) for spelled, letter in pairs if letters & {letter, *spelled[1:]}]


def _check_split_alike(tested: dict[Feature, set[str]]) -> None:
    """One function splits every text, which is right for all but a model edited by hand."""
    shared = {words.ACCENTS for feature in tested if words.ACCENTS in feature.tokens}
    for feature, own in tested.items():
        if lacked := sorted({*shared, *map(words.kind_of, own)} - {"", *feature.tokens}):
            raise EmitError(
                f"These rules need {quoted(feature.name)} split into {lacked[0]}, and the model "
                "does not split it so. Build it again."
            )
