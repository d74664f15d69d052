"""Where projects are kept, for how long, and under which owner."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs

from coterie.messages import InputError

PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE = 0o700, 0o600


def get_data_directory() -> Path:
    configured = os.environ.get("COTERIE_DATA_DIR")
    return (
        Path(configured).expanduser()
        if configured
        else platformdirs.user_data_path("coterie", appauthor=False)
    )


def get_retention_days() -> float | None:
    """Return COTERIE_KEEP_DAYS. None keeps projects for ever, and 0 keeps them in memory only."""
    if not (text := os.environ.get("COTERIE_KEEP_DAYS")):
        return None
    with suppress(ValueError):
        if (days := float(text)) >= 0:
            return days
    raise InputError(f"COTERIE_KEEP_DAYS must be a number of days from 0 up, not {text!r}.", "bad-setting")


def get_owners_directory() -> Path:
    return get_data_directory() / "projects"


def get_owner_directory(owner_key: str) -> Path:
    """Return the directory of one owner's projects. Its name does not reveal the key."""
    return get_owners_directory() / hashlib.sha256(owner_key.encode(errors="replace")).hexdigest()[:32]


def make_private_directory(path: Path) -> None:
    """Create `path` and its missing parents, each accessible to the current user alone."""
    if not path.parent.is_dir():
        make_private_directory(path.parent)
    path.mkdir(PRIVATE_DIRECTORY_MODE, exist_ok=True)


def create_owner_key() -> str:
    return secrets.token_urlsafe(32)


def load_local_key() -> str:
    """Return the owner key of whoever runs Coterie on this machine, creating it on first use."""
    if get_retention_days() == 0:
        return create_owner_key()
    path = get_data_directory() / "owner.key"
    try:
        make_private_directory(path.parent)
        path.touch(PRIVATE_FILE_MODE)
        if not path.stat().st_size:
            # Appending keeps the first key if two processes start at once.
            with path.open("a", encoding="ascii") as file:
                file.write(create_owner_key() + "\n")
        return path.read_text("ascii", "replace").partition("\n")[0]
    except OSError as error:
        raise InputError(
            f"Projects cannot be kept in {path.parent}: {error.strerror}. Set COTERIE_DATA_DIR.", "unwritable"
        ) from None
