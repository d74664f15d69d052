import pytest

import coterie


@pytest.fixture
def read(tmp_path):
    """A function that reads text or bytes as a file whose name does not reveal the format."""

    def read_content(content, **options):
        path = tmp_path / "table.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return coterie.read(path, **options)

    return read_content


@pytest.fixture
def refusal(read):
    """A function that returns the code of the error that reading raises."""

    def get_error_code(content, **options):
        with pytest.raises(coterie.InputError) as caught:
            read(content, **options)
        return caught.value.code

    return get_error_code


@pytest.fixture
def inline_readers(monkeypatch):
    """Runs the readers' child process in this one, which saves its imports."""
    from coterie.io.formats import isolation

    monkeypatch.setattr(isolation, "_run_child", lambda name, directory: isolation.handle_request(directory))
