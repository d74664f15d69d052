import pytest

from coterie import Project
from coterie.storage.store import ProjectStore
from coterie.tables.source import Source


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("COTERIE_DATA_DIR", str(tmp_path / "data"))
    return ProjectStore("owner")


@pytest.fixture
def project():
    return Project.from_source(Source.from_bytes("points.csv", b"x,y\n1,2\n3,5\n4,4\n9,1\n"))
