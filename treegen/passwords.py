"""Keeping passwords out of all that is shown or recorded. Every error and note passes through here."""

import os
import re
import sys
from urllib.parse import unquote

# Each form has the text before a password, and then the password. A connection string may have
# been taken for a path and lost a slash, so none needs a whole URL.
_IN_URL = r"(:/+[^\s:/@]*:)(\S+)(?=@)"
_BEFORE_HOST = r"""((?:^|[\s"'/])(?!mailto:)[^\s:/@"']+:(?![/\\]))([^\s"]+)(?=@)"""
_NAMED = (
    r"""(?i)((?:password|passwd|pwd|secret\w*|token|signature)\s*=\s*)"""
    r"""('(?:\\.|[^'])*'|"[^"]*"|\{[^}]*\}|[^\s&;'"]+)"""
)
# An argument is one string, so its password may hold blanks.
_IN_ARGUMENT = r"(://[^\s:/@]*:)(.+)(?=@)"


def without_passwords(text: str, address: str = "") -> str:
    """Also without those of the address, the command line and the environment, wherever they stand."""
    known = {os.environ.get("PGPASSWORD", "")}
    for source in (address, *sys.argv[1:]):
        known.update(
            found[2] for form in (_IN_ARGUMENT, _NAMED) for found in re.finditer(form, source)
        )
    for password in sorted({*known, *map(unquote, known)} - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", text)
    for form in _IN_URL, _BEFORE_HOST, _NAMED:
        text = re.sub(form, r"\1***", text)
    return text
