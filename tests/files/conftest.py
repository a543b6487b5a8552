import pytest

from siftline import load_config
from siftline.files import read_paths


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def read():
    def read(*paths, **options):
        config = load_config(overrides=[f"files.{name}={value}" for name, value in options.items()])
        return list(read_paths(paths, config))

    return read
