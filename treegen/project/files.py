"""Writing several files, all of them or none, and one writer of a model at a time."""

import hashlib
import io
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from treegen.errors import OutputError
from treegen.project.paths import real
from treegen.prose import visible

_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def locked(model_path: Path) -> Iterator[None]:
    """Waits for this user's other writers of the model. The lock lies outside the project."""
    from filelock import FileLock

    key = hashlib.sha256(os.fsencode(f"{os.path.expanduser('~')}\0{real(model_path)}")).hexdigest()
    with ExitStack() as held:
        with reporting_write_errors(path := Path(tempfile.gettempdir(), f"treegen-{key}.lock")):
            held.enter_context(FileLock(path))
        yield


def write_files(contents: Mapping[Path, str | BinaryIO]) -> None:
    """Write each text as UTF-8, and copy each open file. After a failure every file is as it was.

    A link is written through, and a file that already has its text is not touched.
    """
    with _signals_deferred(), ExitStack() as cleanup:
        staged = {}
        for path, text in contents.items():
            with reporting_write_errors(path):
                target, content = real(path), text.encode() if isinstance(text, str) else text
                if isinstance(content, bytes):
                    if _already_has(target, content):
                        continue
                    content = io.BytesIO(content)
                require_writable(path)
                staged[path] = target, _stage(target, content, cleanup)
        with ExitStack() as undo:
            for path, (target, folder) in staged.items():
                undo.callback(_restore, target, folder)
                with reporting_write_errors(path):
                    os.replace(folder / "new", target)
            undo.pop_all()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """A signal to stop takes effect after the block. Only the main thread can arrange that."""
    with ExitStack() as later, ExitStack() as handlers:
        for number in (
            _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
        ):
            if (handler := signal.getsignal(number)) is not None:
                handlers.callback(signal.signal, number, handler)
                signal.signal(number, lambda sent, _: later.callback(signal.raise_signal, sent))
        yield


def require_writable(path: Path) -> None:
    """Refuse a path where no file can be written, without writing anything."""
    with reporting_write_errors(path):
        target = real(path)
        if target.is_dir():
            raise _refusal(path, "it is a folder. Name a file")
        if not target.parent.is_dir():
            raise _refusal(path, f"there is no folder {visible(str(path.parent))}. Make it first")
        if os.path.lexists(target) and not target.is_file():
            raise _refusal(path, "it is not a regular file")
        if target.exists() and not os.access(target, os.W_OK):
            raise _refusal(path, "it is read-only")
        if not os.access(target.parent, os.W_OK):
            raise _refusal(path, "you have no permission to write in its folder")


def _already_has(target: Path, content: bytes) -> bool:
    same_size = target.is_file() and target.stat().st_size == len(content)
    return same_size and target.read_bytes() == content


def _stage(target: Path, content: BinaryIO, cleanup: ExitStack) -> Path:
    """A temporary folder beside the target, with the `new` file and a copy of any `old`."""
    temporary = tempfile.TemporaryDirectory(prefix=".treegen-", dir=target.parent)
    folder = Path(cleanup.enter_context(temporary))
    with open(folder / "new", "wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copy2(target, folder / "old")
        shutil.copymode(target, folder / "new")
    return folder


def _restore(target: Path, folder: Path) -> None:
    if (folder / "new").exists():
        return
    if (folder / "old").exists():
        os.replace(folder / "old", target)
    else:
        target.unlink()


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _refusal(path, error.strerror or str(error)) from None
    except UnicodeEncodeError:
        raise _refusal(path, "its text is not valid Unicode") from None


def _refusal(path: Path, reason: str) -> OutputError:
    return OutputError(f"Cannot write {visible(str(path))}: {reason}.")
