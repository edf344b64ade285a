"""Input far past each limit is refused, in a process that may not hold more than 4 GiB."""

import gzip
import json
import multiprocessing
import resource
import struct
import sys
import tarfile
import zipfile
from concurrent.futures import ProcessPoolExecutor

import pytest

from vlmbook import InputError, arena, composition, data

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
CAP = 4 * 2**30


@pytest.fixture(scope="module")
def capped():
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, resource.setrlimit, (resource.RLIMIT_DATA, (CAP, CAP))) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def tar_of_a_terabyte():
    member = tarfile.TarInfo("zeros")
    member.size = 2**40
    return gzip.compress(member.tobuf() + bytes(2**20))


def votes_among(models):
    return "\n".join(["model_a,model_b,winner", *(f"m{i},m{i + 1},a" for i in range(models - 1))]).encode()


def graph(**thing):
    return json.dumps({"1": {"objects": {"a": {"name": "dog"} | thing}}}).encode()


def nested(depth):
    return [nested(depth - 1)] if depth else "core"


CASES = {
    "huge.ppm": (data.open_image, lambda: b"P6 60000 60000 255\n", "89,000,000 pixels"),
    "huge.tgz": (data.unpack, tar_of_a_terabyte, "100 times its size"),
    "wordy_graphs.json": (composition.read_scene_graphs, lambda: graph(name="x" * 10**7), "10,000"),
    "wordy.csv": (arena.read_tasks, lambda: b"instruction,image,caption\nWhy?,a.jpg," + b"x" * 10**7, "10,000"),
    "crowded.csv": (arena.read_battles, lambda: votes_among(50_000), "2,000 in one arena"),
}


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused(capped, tmp_path, name):
    read, content, limit = CASES[name]
    (tmp_path / name).write_bytes(content())
    with pytest.raises(InputError, match=f"limit of {limit}"):
        capped(read, tmp_path / name)


@pytest.mark.parametrize(("name", "read"), [("huge.zip", data.unpack), ("huge.xlsx", data.read_table)])
def test_a_zip_is_refused_by_the_sizes_that_it_states(capped, tmp_path, name, read):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("zeros", bytes(12345))
    stated = (tmp_path / name).read_bytes().replace(struct.pack("<I", 12345), struct.pack("<I", 2**32 - 2))
    (tmp_path / name).write_bytes(stated)
    with pytest.raises(InputError, match="limit of 100 times its size"):
        capped(read, tmp_path / name)


def test_the_cap_holds(capped):
    with pytest.raises(MemoryError):
        capped(bytearray, CAP)
