from pathlib import Path

import pytest

from tests.tables.conftest import inline_readers, read, refusal

__all__ = ["inline_readers", "read", "refusal"]


@pytest.fixture
def load_fixture():
    """A function that returns the bytes of a file in fixtures/."""
    return lambda name: (Path(__file__).parent / "fixtures" / name).read_bytes()
