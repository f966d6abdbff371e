"""Tests of words. A text is rewritten as its lower-case words between spaces, and searched."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from treegen.emitter.codegen.syntax import ascii_only
from treegen.emitter.codegen.words import compositions_for
from treegen.emitter.sql.column import SqlColumn
from treegen.emitter.sql.dialect import Dialect
from treegen.emitter.sql.dialects import DIALECTS
from treegen.emitter.sql.lines import Lines, case, fill, when
from treegen.errors import EmitError
from treegen.model.schema import Feature
from treegen.model.values import accents, words
from treegen.model.values.steps import Rewrite
from treegen.prose import listed, quoted

_LETTERS = "".join(words.LETTERS)
# All but a point or an at sign between two characters of an address.
_NOT_IN_ADDRESS = "[^0-9A-Za-z_+-]{2,}|[^0-9A-Za-z_.@+-]"


def is_address(token: str) -> bool:
    return words.kind_of(token) == words.ADDRESSES


def spaced_words(
    column: SqlColumn, feature: Feature, tokens: set[str], markers: list[str]
) -> Lines:
    """The text's words or, if these tokens are addresses, its addresses. It is never NULL."""
    dialect, text = column.dialect, [column.text]
    if not (tokenizer := dialect.tokenizer):
        able = [name for name, each in DIALECTS.items() if each.tokenizer]
        raise EmitError(
            f"These rules test the words of {quoted(feature.name)}, and {dialect.title} cannot "
            f"split a text into words exactly as they were learned. Use another --dialect "
            f"({listed(able)}), emit another language, or learn without that text by --ignore."
        )
    if markers:
        text = case(when(column.is_present(markers), text))
    text = fill(tokenizer.padded, fill("coalesce({}, '')", text))
    if any(map(is_address, tokens)):
        return fill("lower({})", dialect.rewritten(text, Rewrite(_NOT_IN_ADDRESS, " ")))
    letters = set("".join(tokens))
    rewrites = list(_folds(letters, words.ACCENTS in feature.tokens))
    kept = _LETTERS
    if re.search(f"[ {words.UNSPACED_LETTERS}]", "".join(letters)):
        # Each is a word, so it also comes between the two of a phrase.
        rewrites.append(Rewrite(f"([{words.UNSPACED_LETTERS}])", r" \1 "))
        kept += words.UNSPACED_LETTERS
    rewrites.append(Rewrite(f"[^{kept}]+", " "))
    escaped = (Rewrite(_pattern(pattern, dialect), new) for pattern, new in rewrites)
    text = fill("lower({})", dialect.rewritten(text, *escaped))
    capitals = "".join(c for letter in sorted(letters) for c in _capitals().get(letter, ""))
    if capitals and not dialect.lowers_any_letter:
        lowered = "".join(map(str.lower, capitals))
        text = fill("translate({}, {}, {})", text, *map(dialect.string, (capitals, lowered)))
    return text


def has_token(text: str, token: str, has: bool, feature: Feature, dialect: Dialect) -> str:
    """A test of what `spaced_words` gives."""
    if token not in words.words(words.text_with(token), feature.tokens):
        return f"{text} IS {'' if has else 'NOT '}NULL"  # no text has it
    if digits := words.shape_digits(token):
        pattern = f"[^0-9][0-9]{{{digits}}}[^0-9]"
    elif words.kind_of(token) == words.PREFIXES:
        marks = ascii_only(f"{accents.FIRST_MARK}-{accents.LAST_MARK}")
        pattern = _pattern(f" {token[:-1]}[^{marks}]", dialect)
    else:
        like = f"%{'' if token.startswith('@') else ' '}{token.replace('_', '!_')} %"
        escape = " ESCAPE '!'" * ("_" in token)
        return f"{text} {'' if has else 'NOT '}LIKE {dialect.string(like)}{escape}"
    [test] = dialect.holds(text, pattern)
    return test if has else f"NOT {test}"


def _pattern(pattern: str, dialect: Dialect) -> str:
    tokenizer = dialect.tokenizer
    assert tokenizer
    return re.sub(r"\\u(....)", lambda found: tokenizer.character % found[1], pattern)


def _folds(letters: set[str], has_accents: bool) -> Iterator[Rewrite]:
    """One for each letter that matters, those with more accents first."""
    pairs: Iterable[tuple[str, str]] = compositions_for(letters) if has_accents else ()
    spellings = defaultdict(list)
    for spelling, letter in (*pairs, *(fold for fold in words.FOLDS if fold[1] in letters)):
        spellings[letter].append(ascii_only(spelling))
    for letter in sorted(spellings, key=lambda c: (-len(unicodedata.normalize("NFD", c)), c)):
        yield Rewrite("|".join(spellings[letter]), letter)


@cache
def _capitals() -> dict[str, str]:
    """The other cases of each letter, but for those in ASCII."""
    capitals: dict[str, str] = defaultdict(str)
    for capital in re.findall(f"[{_LETTERS}]", "".join(map(chr, range(0x80, 0x2000)))):
        if capital.lower() != capital:
            capitals[capital.lower()] += capital
    return capitals
