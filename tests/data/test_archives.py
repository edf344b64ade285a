import io
import tarfile
import zipfile

import pytest

from vlmbook import InputError, data


def tar(path, members, mode="w"):
    with tarfile.open(path, mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_archives_unpack_once(cache, tmp_path):
    members = {"top/a.txt": b"one", "top/b/c.txt": b"two"}
    for archive in (
        tar(tmp_path / "a.tar", members),
        tar(tmp_path / "a.tgz", members, "w:gz"),
        zipped(tmp_path / "a.zip", members),
    ):
        folder = data.unpack(archive)
        assert {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.txt")} == members
        (folder / "mark").touch()
        assert (data.unpack(archive) / "mark").exists()


def test_no_member_is_written_outside(cache, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    for archive in (
        tar(tmp_path / "up.tar", {"../../../outside/x": b"1"}),
        tar(tmp_path / "link.tar", {"door": str(outside), "door/x": b"1"}),
    ):
        with pytest.raises(InputError, match=archive.name):
            data.unpack(archive)
    assert not list((cache / "unpacked").iterdir())
    data.unpack(tar(tmp_path / "absolute.tar", {f"{outside}/x": b"1"}))
    data.unpack(zipped(tmp_path / "up.zip", {"../../../outside/x": b"1"}))
    assert not list(outside.iterdir())


@pytest.mark.parametrize("size", [1024, 1100, 1600])
def test_a_cut_archive_is_never_taken_for_whole(cache, tmp_path, size):
    archive = tar(tmp_path / "a.tar", {"a": b"1" * 500, "b": b"2" * 500})
    archive.write_bytes(archive.read_bytes()[:size])
    with pytest.raises(InputError, match="Cannot unpack"):
        data.unpack(archive)


def test_expansion_past_the_limit_is_refused(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(data.files, "ALLOWANCE", 1000)
    members = {"zeros": bytes(2_000_000)}
    for read, archive in [
        (data.unpack, tar(tmp_path / "a.tgz", members, "w:gz")),
        (data.unpack, zipped(tmp_path / "a.zip", members)),
        (data.read_table, zipped(tmp_path / "a.xlsx", members)),
    ]:
        with pytest.raises(InputError, match="expands past the limit"):
            read(archive)


def test_links_inside_are_kept(cache, tmp_path):
    archive = tar(tmp_path / "a.tar", {"val": "top", "top/a.txt": b"one"})
    with tarfile.open(archive, "a") as more:
        for name in ("top/a.txt", "twin.txt"):  # tar writes a file that it was given twice as a link to itself
            twin = tarfile.TarInfo(name)
            twin.type, twin.linkname = tarfile.LNKTYPE, "top/a.txt"
            more.addfile(twin)
    folder = data.unpack(archive)
    assert (folder / "val/a.txt").read_bytes() == (folder / "twin.txt").read_bytes() == b"one"
