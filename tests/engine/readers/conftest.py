import pytest

from freerun.readers import read


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, encoding="utf-8"):
        path = tmp_path / "rig.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def reading(saved):
    """The first table of a text, and its notes by name."""

    def read_text(text, **options):
        recording = read(saved(text), **options)
        return recording.tables[0], {note.name: note for note in recording.notes}

    return read_text
