import sys

import numpy as np
import pytest
import torch

from vlmbook import InputError
from vlmbook.engine import hardware
from vlmbook.engine.hardware import Feeder, ahead


@pytest.mark.parametrize(
    ("flags", "precision"),
    [
        ("avx2 fma", "float32"),
        ("avx2 avx512f avx512bw", "float32"),
        ("avx512f avx512_bf16", "bfloat16"),
        ("amx_bf16", "bfloat16"),
    ],
)
def test_auto_takes_bfloat16_only_where_it_is_native(monkeypatch, flags, precision):
    monkeypatch.setattr(hardware, "cpu_description", lambda: f"flags\t: fpu {flags} sse\n")
    monkeypatch.setattr(hardware, "_onednn_takes", lambda dtype: True)
    assert hardware.choose_precision("auto", "cpu") == precision


def test_bad_devices_and_precisions_are_named():
    with pytest.raises(InputError, match="Did you mean 'float16'"):
        hardware.choose_precision("float-16", "cpu")
    with pytest.raises(InputError, match="Unknown device 'gpu'"):
        hardware.choose_device("gpu")
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        hardware.choose_device("cuda:99")


def test_a_batch_halves_until_it_fits_and_later_ones_start_small():
    tried, delivered = [], {}

    def encode(batch):
        tried.append(len(batch))
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return torch.tensor(batch)[:, None] * 2

    feeder = Feeder(encode, hardware.Runtime.of("cpu", "float32"), delivered.__setitem__)
    feeder.feed("first", list(range(11)))
    tried.clear()
    feeder.feed("second", list(range(11, 22)))
    feeder.collect()
    assert np.concatenate(list(delivered.values())).ravel().tolist() == list(range(0, 44, 2))
    assert max(tried) <= 3


def test_reading_ahead_keeps_order_and_stays_bounded():
    started = []
    results = ahead(lambda item: started.append(item) or -item, range(1000), depth=5)
    assert [next(results) for _ in range(10)] == [-item for item in range(10)]
    results.close()
    assert len(started) <= 16


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_processes_keep_order_round_the_ring_and_pass_errors_on(monkeypatch):
    def work(item):
        if item < 0:
            raise InputError("Cannot read it.")
        return np.full(5000 if item % 100 == 7 else 3, item)  # too large for a slot, now and then

    monkeypatch.setattr(hardware, "_SLOT_BYTES", 20_000)
    state, results = torch.get_rng_state(), list(hardware.in_processes(work, range(1001), 2))
    assert all(np.array_equal(result, work(item)) for item, result in zip(range(1001), results, strict=True))
    assert torch.equal(state, torch.get_rng_state())
    with pytest.raises(InputError, match=r"^Cannot read it\.$"):
        list(hardware.in_processes(work, [1, -1], 2))
