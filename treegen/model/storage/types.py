"""JSON values checked against type annotations, by msgspec."""

import os
import re
import sys
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, reduce
from operator import or_
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from treegen.model.storage.format import FormatError
from treegen.prose import visible

T = TypeVar("T")

Text = Annotated[str, msgspec.Meta(pattern=r"^[^\ud800-\udfff]*$")]
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]

_REWORDED = {
    r"`str` matching regex '.*'": "valid Unicode",
    r"`float` [<>]= -?1\.797\S+": "a finite number",
    r"(unknown field `.*?`)": r"\1, perhaps from a newer treegen",
    r" - at `\$\.?": ", at `",
}


def decoded(raw: Any, kind: type[T], folder: Path = Path()) -> T:
    """The value of that type which the JSON value stands for. Paths start from the folder."""

    def path(_: type, text: Any) -> Path:
        if type(text) is not str or not text or b"\0" in os.fsencode(text):
            raise ValueError("Expected a path")
        return Path(os.path.normpath(folder / text))

    try:
        if is_dataclass(kind):
            msgspec.convert(raw, strict(kind), dec_hook=path)
        return msgspec.convert(raw, kind, dec_hook=path)
    except (msgspec.ValidationError, UnicodeError) as error:
        message = str(error)
        for pattern, wording in _REWORDED.items():
            message = re.sub(pattern, wording, message)
        raise FormatError(visible(message[0].lower() + message[1:])) from None


@cache
def strict(kind: Any) -> Any:
    """The type, refusing what a dataclass would let in: unknown keys, null, NaN, broken text."""
    if is_dataclass(kind):
        members: list[Any] = [
            (
                f.name,
                strict(get_type_hints(kind)[f.name]),
                msgspec.NODEFAULT if f.default is f.default_factory is MISSING else None,
            )
            for f in fields(kind)
        ]
        return msgspec.defstruct("Strict", members, kw_only=True, forbid_unknown_fields=True)
    if parts := tuple(strict(part) for part in get_args(kind) if part is not NoneType):
        return reduce(or_, parts) if get_origin(kind) is UnionType else get_origin(kind)[parts]
    return {str: Text, float: Finite}.get(kind, kind)
