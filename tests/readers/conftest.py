import pytest

from widemargin.readers.options import Options
from widemargin.readers.samples import read_samples


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Write a file and read it: for training, or `like` the samples of an earlier file."""
    monkeypatch.chdir(tmp_path)

    def read(content, name="data.csv", like=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(name, Options(**options), like and like.schema)

    return read
