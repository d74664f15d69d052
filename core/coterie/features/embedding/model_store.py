"""Finding, downloading and pinning a text model. Only `acquire_model` uses the network or a given path.

A pin is "name@revision" for a model from the hub, and "name@digest" for a copy of a local directory.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from coterie.engine.tasks import progress_listener, report_progress
from coterie.messages import InputError

NO_MODEL = "words"
DEFAULT_MODEL = "minishlab/potion-base-8M"
DEFAULT_MODEL_VARIABLE = "COTERIE_TEXT_MODEL"
TOKENIZER_FILE, STATIC_FILE = "tokenizer.json", "model.safetensors"
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MAX_MODEL_BYTES = 2**31
DOWNLOAD_ATTEMPTS = 4

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?")
_LOCAL_PIN = re.compile(r"[^/]*@([0-9a-f]{64})")


def get_default_model() -> str:
    return os.environ.get(DEFAULT_MODEL_VARIABLE) or DEFAULT_MODEL


def find_model(name: str) -> tuple[str, Path] | None:
    """Return the pin and the directory of a model that is on this machine already."""
    from huggingface_hub import try_to_load_from_cache

    if match := _LOCAL_PIN.fullmatch(name):
        directory = _get_copies_directory() / match[1]
        return (name, directory) if directory.is_dir() else None
    if not (match := _HUB_NAME.fullmatch(name)):
        return None
    tokenizer = try_to_load_from_cache(match[1], TOKENIZER_FILE, revision=match[2])
    if not isinstance(tokenizer, str) or not find_weights(directory := Path(tokenizer).parent):
        return None
    return f"{match[1]}@{directory.name}", directory


def find_default_model() -> str:
    """Return the pin of the default model if it needs no download, and else NO_MODEL."""
    name = get_default_model()
    if Path(name).is_dir():
        return _copy_model(Path(name))
    return (find_model(name) or (NO_MODEL,))[0]


def require_model(pin: str) -> Path:
    if not (found := find_model(pin)):
        raise InputError(
            f"The text model {pin} is not on this machine. To get it, run `coterie topics` once with that as "
            "--model, or with its directory; or download it on the Topics page.",
            "model-missing",
        )
    return found[1]


def find_weights(directory: Path) -> Path | None:
    return next((path for name in (*ONNX_FILES, STATIC_FILE) if (path := directory / name).is_file()), None)


def acquire_model(name: str, allows_directory: bool = True) -> str:
    """Return the pin of a model by hub name, pin or directory. It is downloaded if it is not here yet."""
    if name == NO_MODEL:
        return name
    if allows_directory and (directory := Path(name).expanduser()).is_dir():
        return _copy_model(directory)
    if found := find_model(name):
        return found[0]
    if not (match := _HUB_NAME.fullmatch(name)):
        raise InputError(
            f"model must be a name on the hub such as {DEFAULT_MODEL}, "
            f"{'a directory, ' * allows_directory}or "
            f'"{NO_MODEL}", not {name!r}.',
            "bad-setting",
        )
    for attempt in range(1, DOWNLOAD_ATTEMPTS + 1):
        try:
            return _download_model(match[1], match[2])
        except InputError:
            raise
        # The client raises its own, its HTTP library's and the socket's errors, OverflowError among them.
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status or attempt == DOWNLOAD_ATTEMPTS or not _may_pass(error):
                cause = f"the hub answered with status {status}" if status else type(error).__name__
                raise InputError(
                    f"{name} could not be downloaded ({cause}). Check its name and the connection, and try "
                    "again.",
                    "model-unavailable",
                ) from error
    raise AssertionError("unreachable")


def _may_pass(error: Exception) -> bool:
    """Return whether another attempt is worth its time. One that timed out is not, nor a cancelled one."""
    from coterie.messages import Cancelled

    if isinstance(error, Cancelled):
        raise error
    return "Timeout" not in type(error).__name__


def _download_model(repository: str, revision: str | None) -> str:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    class ReportingBar(tqdm):
        """A bar that also reports to whoever shows the running task's progress."""

        def update(self, byte_count: Any = 1) -> None:
            super().update(byte_count)
            received.append(byte_count or 0)
            report_progress(sum(received) / total_bytes)

    info = model_info(repository, revision=revision, files_metadata=True, timeout=30)
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or ()}
    names = _select_files(
        repository, sizes, is_static="config.json" in sizes and _is_static(repository, info.sha)
    )
    received, total_bytes = list[int](), max(1, sum(sizes[name] for name in names))
    if total_bytes > MAX_MODEL_BYTES:
        raise InputError(f"{repository} is larger than {MAX_MODEL_BYTES // 2**30} GB.", "too-large")
    # The tokenizer comes last, since it marks the model as complete.
    for name in names:
        bar_class = ReportingBar if progress_listener.get() else None
        path = hf_hub_download(repository, name, revision=revision, tqdm_class=bar_class)
    return f"{repository}@{Path(str(path)).parent.name}"


def _is_static(repository: str, revision: str | None) -> bool:
    import json

    from huggingface_hub import hf_hub_download

    config = json.loads(Path(str(hf_hub_download(repository, "config.json", revision=revision))).read_bytes())
    return bool(config.get("model_type", "model2vec") == "model2vec")


def _select_files(name: str, files: Collection[str], is_static: bool) -> list[str]:
    weights = next((file for file in ([STATIC_FILE] if is_static else ONNX_FILES) if file in files), None)
    if not weights or TOKENIZER_FILE not in files:
        raise InputError(
            f"{name} is no model that Coterie runs. It needs {TOKENIZER_FILE} with either static vectors in "
            f"{STATIC_FILE} (Model2Vec) or a sentence encoder in {ONNX_FILES[1]}.",
            "model-unsupported",
        )
    return [weights, TOKENIZER_FILE]


def _get_copies_directory() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("coterie", False) / "models"


def _copy_model(directory: Path) -> str:
    """Copy a model under its digest, so that a recipe needs no path and the model cannot change under it."""
    weights = find_weights(directory)
    is_static = weights is not None and weights.name == STATIC_FILE
    present = [name for name in (TOKENIZER_FILE, STATIC_FILE, *ONNX_FILES) if (directory / name).is_file()]
    names, hasher = _select_files(directory.name, present, is_static), hashlib.sha256()
    for name in names:
        with open(directory / name, "rb") as file:
            hasher.update(hashlib.file_digest(file, "sha256").digest())
    try:
        if not (target := _get_copies_directory() / hasher.hexdigest()).is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as temporary:
                (copy := Path(temporary, "model")).mkdir()
                for name in names:
                    shutil.copyfile(directory / name, copy / ("model.onnx" if name in ONNX_FILES else name))
                copy.rename(target)
    except OSError as error:
        raise InputError(
            f"The model cannot be copied to {target.parent}: {error.strerror}.", "unwritable"
        ) from None
    return f"{directory.resolve().name}@{target.name}"
