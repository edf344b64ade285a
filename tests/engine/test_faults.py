"""Kills, interrupts, full disks and shared caches. Whatever happens, the next run gives the right rows."""

import errno
import multiprocessing
import os
import signal

import numpy as np
import pytest

import vlmbook as vb
from vlmbook.engine import store

TEXTS = [f"{number} bottles standing on a wall" for number in range(3000)]


@pytest.fixture(scope="module")
def right(tiny_model):
    return tiny_model.embed_texts(TEXTS)


def load(spec):
    return vb.load_model(spec, "cpu", "float32")


def stored_texts():
    return store.partitions().query("holds == 'texts'").rows.sum()


def counting(model):
    """Count the texts that a model really embeds."""
    adapter, sizes = model.runner.adapter, []
    encode = adapter.encode_tokens

    def counted(rows):
        sizes.append(len(rows))
        return encode(rows)

    adapter.encode_tokens = counted
    return sizes


def save_until_killed(partition, rows, moment):
    """It imports no torch, so it starts at once."""
    store.FLUSH_SECONDS, write, writes = 0, store._write_shard, []

    def dying(path, *rows):
        writes.append(path)
        write(path, *rows)
        if len(writes) == 4:
            if moment == "in a write":
                os.truncate(path, path.stat().st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    store._write_shard = dying
    with store.writing(partition, store.text_keys(TEXTS), rows) as save:
        for batch in np.split(np.arange(len(TEXTS)), 10):
            save(batch)


@pytest.mark.parametrize("moment", ["in a write", "before the rename"])
def test_after_sigkill_only_the_unsaved_work_is_repeated(right, cache, tiny_spec, moment, caplog):
    model, none_cut = load(tiny_spec), np.zeros((len(TEXTS), 1))
    arguments = model.runner.partition("texts"), np.hstack([right, none_cut]), moment
    child = multiprocessing.get_context("spawn").Process(target=save_until_killed, args=arguments)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL and stored_texts() == 900
    sizes = counting(model)
    np.testing.assert_allclose(model.embed_texts(TEXTS), right, atol=1e-5)
    assert sum(sizes) == 2100 and "damaged" not in caplog.text


def test_work_is_saved_as_time_passes(cache, monkeypatch):
    clock, partition = [0.0], store.Partition({})
    monkeypatch.setattr(store.time, "monotonic", lambda: clock[0])
    with store.writing(partition, store.text_keys(map(str, range(100))), np.ones((100, 2))) as save:
        for second in range(100):
            clock[0] = second
            save(np.array([second]))
            assert second % 10 or second - store.partitions().rows.sum() < 30


def test_an_interrupt_keeps_finished_work_and_the_model_goes_on(right, cache, tiny_spec):
    """A notebook's stop button sends this signal."""
    model = load(tiny_spec)
    sizes, adapter = counting(model), model.runner.adapter
    encode = adapter.encode_tokens

    def interrupted(rows):
        if len(sizes) == 3:
            adapter.encode_tokens = encode
            signal.raise_signal(signal.SIGINT)
        return encode(rows)

    adapter.encode_tokens, usual = interrupted, signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        model.embed_texts(TEXTS)
    signal.signal(signal.SIGINT, usual)
    assert 0 < stored_texts() == sum(sizes) < len(TEXTS)
    np.testing.assert_allclose(model.embed_texts(TEXTS), right, atol=1e-5)
    assert sum(sizes) == len(TEXTS)


def embed_beside_another(cache, spec, gate, result):
    os.environ["VLMBOOK_CACHE"], store.FLUSH_SECONDS = str(cache), 0
    gate.wait(120)
    np.save(result, load(spec).embed_texts(TEXTS))


@pytest.mark.slow
def test_two_processes_share_one_cache(processes, right, cache, tiny_spec, tmp_path):
    gate, results = processes.Barrier(2), [tmp_path / "a.npy", tmp_path / "b.npy"]
    children = [processes.Process(target=embed_beside_another, args=(cache, tiny_spec, gate, path)) for path in results]
    for child in children:
        child.start()
    for child in children:
        child.join()
    for rows in (*map(np.load, results), load(tiny_spec).embed_texts(TEXTS)):
        np.testing.assert_allclose(rows, right, atol=1e-5)


@pytest.mark.parametrize(("code", "words"), [(errno.ENOSPC, "No space left"), (errno.EROFS, "Read-only")])
def test_a_cache_that_cannot_be_written(right, cache, tiny_spec, monkeypatch, code, words):
    load(tiny_spec).embed_texts(TEXTS[:100])
    before = set(cache.rglob("*"))

    def failing(path, *rows):
        path.write_bytes(bytes(100))
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(store, "_write_shard", failing)
    with pytest.raises(vb.StorageError, match=f"{words}.*VLMBOOK_CACHE"):
        load(tiny_spec).embed_texts(TEXTS)
    assert set(cache.rglob("*")) == before
    np.testing.assert_allclose(load(tiny_spec).embed_texts(TEXTS[:100]), right[:100], atol=1e-5)


def test_a_truncated_shard_is_reported_and_made_again(right, cache, tiny_spec, caplog):
    model = load(tiny_spec)
    model.embed_texts(TEXTS)
    shard = model.runner.partition("texts").shards()[0]
    shard.write_bytes(shard.read_bytes()[:-10])
    np.testing.assert_allclose(model.embed_texts(TEXTS), right, atol=1e-5)
    assert f"{shard} is damaged" in caplog.text and stored_texts() == len(TEXTS)
