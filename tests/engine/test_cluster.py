"""A real scheduler and two worker processes, on loopback."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import dask
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from distributed import LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

import vlmbook as vb
from tests import tiny
from vlmbook import robustness
from vlmbook.data import drawn
from vlmbook.engine import cluster
from vlmbook.models import adapters, embed_together, runner
from vlmbook.models.adapters.generative import Generative

pytestmark = pytest.mark.slow
TEXTS = [f"{number} green bottles" for number in range(400)]


@pytest.fixture(scope="module")
def client(processes):
    early = {"distributed.worker.preload": ["import torch; torch.set_num_threads(99)"]}  # as a script's import can
    early["distributed.worker.multiprocessing-method"] = processes.get_start_method()
    with dask.config.set(early), vb.cluster("local:2") as client, vb.cluster(None):
        yield client


def load(spec):
    return vb.load_model(spec, "cpu", "float32")


def record_loads(log):
    build = getattr(adapters.build, "original", adapters.build)

    def logged(recipe, *arguments):
        with Path(log).open("a") as file:
            print(os.getpid(), recipe.name, file=file)
        return build(recipe, *arguments)

    logged.original, adapters.build = build, logged


def test_workers_give_the_same_tables_and_load_each_model_once(client, tiny_spec, tmp_path, monkeypatch):
    dataset = robustness.image_folder(drawn.shapes(3))
    specs = [tiny_spec, f"other=hf:{tiny.open_clip_folder(tmp_path / 'other', seed=1)}"]
    paths = [example.path for example in dataset.examples]
    alone = robustness.zero_shot(load(tiny_spec), dataset), embed_together(list(map(load, specs)), paths)

    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "cache"))
    client.run(record_loads, str(tmp_path / "loads"))
    monkeypatch.setattr(adapters, "build", None)  # the client itself loads nothing
    with vb.cluster(client.scheduler.address):
        models = list(map(load, specs))
        (tmp_path / "loads").write_text("")
        rows = embed_together(models, paths)
        loads = (tmp_path / "loads").read_text().splitlines()
        table = robustness.zero_shot(models[0], dataset)
    pd.testing.assert_frame_equal(table, alone[0], atol=1e-4)
    np.testing.assert_allclose(rows, alone[1], atol=1e-5)
    assert loads and len(loads) == len(set(loads))
    assert len(models[0].runner.partition("images").shards()) > 1


def record_images(log):
    score = Generative.score

    def logged(adapter, images):
        with Path(log).open("a") as file:
            print(*(head["pixel_values"].sum().item() for head, _ in images if "pixel_values" in head), file=file)
        return score(adapter, images)

    Generative.score = logged


def test_a_generative_model_is_sharded_by_image(client, generative_spec, photos, tmp_path, monkeypatch):
    paths, texts, names = photos * 8, TEXTS[:48], ["dog", "cat"]
    right = load(generative_spec).score_pairs(paths, texts), load(generative_spec).score_names(photos, names)
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(adapters, "build", None)
    client.run(record_images, str(tmp_path / "seen"))
    with vb.cluster(client):
        model = load(generative_spec)
        np.testing.assert_allclose(model.score_pairs(paths, texts), right[0], atol=1e-4)
        seen = (tmp_path / "seen").read_text().split()
        np.testing.assert_allclose(model.score_names(photos, names), right[1], atol=1e-4)
    assert len(seen) == len(set(seen)) == len(photos)


def test_a_wait_for_workers_is_shown(monkeypatch, capsys):
    wait, looks = distributed.wait, []

    def joining_late(running, **options):
        looks.append(running)
        if len(looks) == 2:
            empty.scale(1)
        return wait(running, **options)

    monkeypatch.setattr(distributed, "wait", joining_late)
    monkeypatch.setattr(cluster, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(cluster, "_REMIND_SECONDS", 0)
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **loopback) as empty, vb.cluster(empty.scheduler_address):
        assert cluster.on_a_worker(abs, -3) == 3
        first, second, *_ = re.findall("Waiting.*", capsys.readouterr().err)
        assert first.startswith(f"Waiting for a worker to join {empty.scheduler_address}.") and "walltime" in first
        assert "0 min so far" in second
        assert cluster.on_a_worker(abs, -4) == 4 and "Waiting" not in capsys.readouterr().err


def test_a_worker_keeps_to_its_share_of_the_cores_though_torch_came_first(client):
    assert client.submit(lambda: torch.get_num_threads()).result() == max(1, cluster.cores() // 2)


def test_everything_listens_on_loopback(client):
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = {c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"}
    assert listening - {"::1"} == {"127.0.0.1"}  # the tests' browser driver is a child too


def test_an_error_on_a_worker_reaches_the_user(client, cache, tiny_spec, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a picture")
    with vb.cluster(client), pytest.raises(vb.InputError, match=r"Cannot read the image .*broken\.jpg"):
        load(tiny_spec).embed_images([tmp_path / "broken.jpg"])


def die_in_the_next_shard(mark):
    def dying(*arguments):
        Path(mark).touch()
        os.kill(os.getpid(), signal.SIGKILL)

    runner.stored_rows = dying


def test_a_worker_dies_and_the_run_finishes(tiny_model, client, tiny_spec, tmp_path, monkeypatch):
    right = tiny_model.embed_texts(TEXTS)
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "cache"))
    client.run(die_in_the_next_shard, str(tmp_path / "died"), workers=list(client.nthreads())[:1])
    with vb.cluster(client):
        np.testing.assert_allclose(load(tiny_spec).embed_texts(TEXTS), right, atol=1e-5)
    assert (tmp_path / "died").exists()


def test_each_worker_gets_one_gpu_and_its_share_of_the_cores(monkeypatch):
    monkeypatch.setattr(cluster, "cores", lambda: 16)
    workers = cluster.worker_environments(0, ["2", "5"])
    assert [(w["CUDA_VISIBLE_DEVICES"], w["OMP_NUM_THREADS"]) for w in workers] == [("2", "8"), ("5", "8")]
    assert [w["OMP_NUM_THREADS"] for w in cluster.worker_environments(3, [])] == ["5"] * 3


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.integers(1, 20_000), min_size=1, max_size=4), st.integers(1, 64))
def test_shards_cover_the_work_and_end_small(counts, workers):
    cuts = cluster.shard_ends(counts, workers, most=2048)
    sizes = np.concatenate([np.diff([0, *ends]) for ends in cuts])
    assert [ends[-1] for ends in cuts] == counts and 1 <= sizes.min() <= sizes.max() <= 2048
    assert sizes[-1] <= sum(counts) / (16 * workers) + 1
    assert len(sizes) <= 8 * workers + sum(counts) / 2048 + len(counts)


def test_a_misspelt_scheduler_is_an_error():
    with pytest.raises(vb.InputError, match="Unknown scheduler 'locale'"), vb.cluster("locale"):
        pass


def test_with_no_scheduler_dask_is_not_even_imported(tiny_model, tiny_spec):
    tiny_model.embed_texts(["a"])
    embed = f"vlmbook.load_model({tiny_spec!r}, 'cpu', 'float32').embed_texts(['a'])"
    script = f"import sys, vlmbook; {embed}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "vlmbook.models" in modules and not {"distributed", "open_clip", "transformers"} & set(modules)
