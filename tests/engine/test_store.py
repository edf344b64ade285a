import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from vlmbook import InputError
from vlmbook.cli import main
from vlmbook.engine import store
from vlmbook.engine.store import KEY, Partition, distinct, text_keys


def look_up(partition, keys, width=3):
    first, places = distinct(keys)
    assert keys[first][places].tolist() == keys.tolist() and len(first) == len(set(keys.tolist()))
    keys = keys[first]
    rows = np.zeros((len(keys), width), np.float32)
    found = partition.read(keys, rows)
    return dict(zip(keys[found].tolist(), rows[found].tolist(), strict=True))


def filled(count=50, name="a", width=3):
    partition, keys = Partition({"kind": "texts", "weights": name}, name), text_keys(map(str, range(count)))
    partition.write(keys, np.arange(1, count * width + 1).reshape(count, width))
    return partition, keys


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.lists(st.text(max_size=3), min_size=1, max_size=12), max_size=4), st.lists(st.text(max_size=3)))
def test_a_partition_behaves_like_a_dictionary(writes, asked):
    partition, model = Partition({"case": ascii([writes, asked])}), {}
    for texts in writes:
        rows = [[len(text), sum(map(ord, text)), -0.5] for text in texts]
        partition.write(text_keys(texts), np.array(rows))
        model |= dict(zip(text_keys(texts).tolist(), rows, strict=True))
    keys = text_keys(asked + [texts[0] for texts in writes])
    assert look_up(partition, keys) == {key: model[key] for key in keys.tolist() if key in model}


def test_keys_may_hold_zero_bytes_at_either_end(cache):
    keys = np.frombuffer(b"\x07" + bytes(15) + bytes(15) + b"\x07" + b"\xff" * 16, KEY)
    partition = Partition({})
    partition.write(keys, np.eye(3))
    assert look_up(partition, keys) == dict(zip(keys.tolist(), np.eye(3).tolist(), strict=True))


def test_keys_that_start_alike_are_distinct():
    keys = np.frombuffer(bytes(8) + b"a" * 8 + bytes(8) + b"b" * 8, KEY)
    assert sorted(distinct(keys)[1]) == [0, 1]


def test_no_damage_to_a_shard_gives_a_wrong_row(cache, caplog):
    partition, keys = filled(4)
    right, [shard] = look_up(partition, keys), partition.shards()
    whole = shard.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in [b"", whole[:-1], whole[:20], whole[:-48] + bytes(48), *flipped]:
        shard.write_bytes(damaged)
        caplog.clear()
        try:
            found = look_up(partition, keys)
        except InputError as error:  # the version's own digit was hit
            assert "store format 5" in str(error)
            continue
        assert found == right or (found == {} and "damaged" in caplog.text and not shard.exists())


def test_a_newer_format_is_refused_by_name_and_left_alone(cache):
    partition, keys = filled()
    [shard] = partition.shards()
    save_file(load_file(shard), shard, {"format": "2"})
    with pytest.raises(InputError, match="store format 2"):
        look_up(partition, keys)
    assert shard.exists()


def test_memory_does_not_grow_with_the_store(cache):
    def peak(count):
        partition, keys = filled(count, name=str(count))
        asked = np.concatenate([keys[:: count // 100], text_keys(["absent"])])
        tracemalloc.start()
        assert len(look_up(partition, asked)) == 100
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(200_000) < 1.2 * peak(20_000)


def test_cache_command_shows_and_prunes(cache, capsys):
    (kept, keys), (gone, _) = filled(name="kept"), filled(70, name="gone")
    assert store.partitions().set_index("model").rows.to_dict() == {"gone": 70, "kept": 50}
    assert main(["cache"]) == 0 and "gone" in capsys.readouterr().out
    assert main(["cache", "prune"]) == 2 and main(["cache", "prune", "--model", "gon"]) == 2
    assert main(["cache", "prune", "--days", "1"]) == 0 and gone.shards()
    assert main(["cache", "prune", "--model", "gone"]) == 0
    assert not gone.folder.exists() and len(look_up(kept, keys)) == 50
