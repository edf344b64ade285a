import hashlib
import os
import time

import pytest

from vlmbook import InputError
from vlmbook.data import files
from vlmbook.data.tables import tables_under


@pytest.mark.parametrize("large", [False, True])
def test_a_digest_is_remembered_until_the_file_changes(cache, tmp_path, monkeypatch, large):
    reads, digest, path = [], files._digest, tmp_path / "file"
    monkeypatch.setattr(files, "_digest", lambda *arguments: reads.append(1) or digest(*arguments))
    monkeypatch.setattr(files, "_SETTLING_SECONDS", 0.05)
    monkeypatch.setattr(files, "_LARGE", 0 if large else 100)
    for content in (b"old", b"new"):  # the same size and modification time, as `cp -p` can leave them
        path.write_bytes(content)
        os.utime(path, (1, 1))
        time.sleep(0.1)
        assert {files.file_hash(path) for _ in range(3)} == {hashlib.sha256(content).hexdigest()}
    assert len(reads) == 2


def test_the_walk_follows_links_once_and_names_a_broken_one(tmp_path):
    top = tmp_path / "top"
    for name in ["top/run/deep/a.csv", "top/.hidden/b.csv", "elsewhere/c.csv", "beside.csv"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {"latest": "run/deep", "loop": ".", "up": "..", "out": "../elsewhere", "a.csv": "run/deep/a.csv"}
    for name, target in links.items():
        (top / name).symlink_to(target)
    assert [file.as_posix() for file in files.files_under(top)] == ["a.csv", "out/c.csv", "run/deep/a.csv"]
    assert tables_under(top) == [top / "out/c.csv", top / "run/deep/a.csv"]
    assert list(map(str, files.files_under(top, deep=False))) == sorted([*links, "run"])
    (tmp_path / "elsewhere").rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"out is a broken link to \.\./elsewhere"):
        files.files_under(top)
