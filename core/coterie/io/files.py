"""Atomic file output that never overwrites the input file or leaves a temporary file behind."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import BinaryIO

from coterie.messages import InputError

# Windows has no SIGHUP.
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def check_output_path(path: str | os.PathLike[str], input_paths: Iterable[Path] = ()) -> Path:
    """Return the resolved output path, or raise `InputError` if it is unwritable or is an input.

    Call it before a long computation, so that a bad path fails early.
    """
    target = Path(path).expanduser().resolve()
    if target.exists() and any(other.exists() and target.samefile(other) for other in input_paths):
        raise InputError(f"{path} is the input file. Choose another name for the output.", "overwrites-input")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file. Give the output a file name.", "unwritable")
    if not target.parent.is_dir():
        raise InputError(
            f"There is no directory {Path(path).parent} to write {target.name} in.", "unwritable"
        )
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name for the output.", "unwritable")
    return target


@contextmanager
def unwind_on_termination() -> Iterator[None]:
    """Run the block's cleanup code before SIGTERM or SIGHUP terminates the process.

    The default action of these signals skips `finally` clauses. A handler that the application installed is
    left in place, and Python lets only the main thread install one.
    """
    received: list[int] = []

    def raise_exit(number: int, frame: FrameType | None) -> None:
        # A repeated signal must not interrupt the cleanup.
        if not received:
            received.append(number)
            raise SystemExit(128 + number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    handled = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) is signal.SIG_DFL
    ]
    try:
        for number in handled:
            signal.signal(number, raise_exit)
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def make_temporary_path(target: Path) -> Path:
    """Return an unused hidden path beside `target`, so that renaming it to `target` is atomic."""
    return target.with_name(f".coterie-{secrets.token_hex(6)}.part")


@contextmanager
def open_atomic(path: str | os.PathLike[str], input_paths: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` only if the block raises no exception."""
    target = check_output_path(path, input_paths)
    temporary_path = make_temporary_path(target)
    with unwind_on_termination():
        try:
            with temporary_path.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror or error}.", "unwritable") from None
        finally:
            temporary_path.unlink(missing_ok=True)


def write_bytes(content: bytes, path: str | os.PathLike[str], input_paths: Iterable[Path] = ()) -> None:
    """Write `content` to `path` atomically, unless `path` is among `input_paths`."""
    with open_atomic(path, input_paths) as file:
        file.write(content)
