"""Which files are predictions, as treegen wrote them.

Their content cannot tell, since records with answers look just like records with true labels. So
each gets a receipt in the user's cache, with its hash.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from treegen.project.paths import real

_CHUNK_BYTES = 2**20


def write_receipt(path: Path) -> None:
    # Without a cache the predictions are still whole, and replacing them takes --force.
    with suppress(OSError):
        (receipt := _receipt(path)).parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(_digest(path))


def has_receipt(path: Path) -> bool:
    try:
        return _receipt(path).read_bytes() == _digest(path)
    except OSError:
        return False


def _receipt(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(real(path))).hexdigest()
    return user_cache_path("treegen") / "predictions" / name


def _digest(path: Path) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.digest()
