import hashlib
import os
import time

import pytest

from vlmbook.data import files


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
