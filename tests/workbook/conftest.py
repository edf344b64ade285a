import pytest

from tests.workbook import toys
from vlmbook.cli import main
from vlmbook.workbook import run


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The folder of the toy notebooks. Its parent is the working folder."""
    folder = tmp_path / "a {study}" / "notebooks"
    toys.write_study(folder)
    monkeypatch.chdir(folder.parent)
    return folder


@pytest.fixture
def figures(study, monkeypatch):
    """Runs `vlmbook figures` with no kernel and a one-file library, and returns which notebooks it ran."""
    execute = toys.InProcess(monkeypatch)
    (study.parent / "library.py").touch()
    monkeypatch.setattr(run, "execute", execute)
    monkeypatch.setattr(run, "_MOST_AT_ONCE", 1)
    monkeypatch.setattr(run, "LIBRARY", [study.parent / "library.py"])

    def figures(*arguments, status=0):
        execute.ran.clear()
        assert main(["figures", *arguments]) == status
        return " ".join(execute.ran)

    figures.execute = execute
    return figures
