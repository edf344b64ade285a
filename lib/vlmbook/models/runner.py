"""Serve rows from the store, and have those that it lacks computed, here or on a cluster."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vlmbook.data import provenance
from vlmbook.engine import cluster
from vlmbook.engine.store import Partition, distinct, store_dir, text_keys
from vlmbook.errors import InputError, StorageError
from vlmbook.models.recipe import Recipe, Work

if TYPE_CHECKING:
    from vlmbook.models.adapters.base import Adapter

Question = Callable[["Adapter"], Sequence[float]]

# The most that one Dask task holds.
_SHARD_ITEMS = {"images": 2048, "texts": 32_768, "pairs": 8192, "answers": 8192, "choices": 64}
_MOST_LOADED = 3


class Facts(NamedTuple):
    """What callers need to know of a model without loading it."""

    width: int
    logit_scale: float


@dataclass
class Runner:
    """A model's identity in the store, and its weights once they are needed."""

    recipe: Recipe
    device: str
    precision: str
    root: Path | None = None  # on a worker, the client's store

    @classmethod
    def checked(cls, recipe: Recipe, device: str, precision: str) -> "Runner":
        from vlmbook.engine.hardware import choose_precision

        runner = cls(recipe, device, precision)
        choose = partial(choose_precision, precision, device, recipe.family in ("qwen3_vl", "language", "generative"))
        runner.precision = cluster.on_a_worker(choose) if runner.is_remote else choose()  # by the hardware that runs it
        runner.facts  # noqa: B018 - loads weights that the store has never seen, so that bad ones fail here
        provenance.note_model(recipe.name, revision=recipe.revision, precision=runner.precision)
        return runner

    @cached_property
    def adapter(self) -> "Adapter":
        from vlmbook.models.adapters import build

        # Put away the weights that were loaded longest ago, so that a list of many checkpoints fits in memory.
        _loaded.append(weakref.ref(self))
        if len(_loaded) > _MOST_LOADED and (oldest := _loaded.popleft()()):
            vars(oldest).pop("adapter", None)
        return build(self.recipe, self.device, self.precision)

    @property
    def is_remote(self) -> bool:
        """Whether its work goes to a cluster's workers."""
        return self.recipe.portable and self.root is None and cluster.current_client() is not None

    @cached_property
    def facts(self) -> Facts:
        width, logit_scale = self.ask("facts", "facts", 2, lambda adapter: [adapter.width, adapter.logit_scale])
        return Facts(int(width), float(logit_scale))

    def ask(self, kind: str, key: str, count: int, question: Question) -> np.ndarray:
        """A few numbers that only the loaded model can tell. They are stored, so that a rerun loads no weights."""
        partition, keys, row = self.partition(kind), text_keys([key]), np.zeros((1, count), np.float32)
        if not partition.read(keys, row).all():
            row[0] = cluster.on_a_worker(_answer, self.order(), question) if self.is_remote else question(self.adapter)
            with suppress(StorageError):  # reported when there is real work to save
                partition.write(keys, row)
        return row[0]

    def partition(self, kind: str, border: int = 0, **settings: object) -> Partition:
        identity = self.recipe.identity(kind, self.precision) | {"border": border} | settings
        return Partition(identity, self.recipe.name, self.root)

    def columns(self, work: Work) -> int:
        """The numbers in a row. Where there is a text, the last says whether it was cut to fit."""
        width = self.facts.width
        widths = {"images": width, "texts": width + 1, "pairs": 2, "answers": width + 1, "choices": len(work.choices)}
        return widths[work.kind]

    def order(self) -> "Runner":
        """This runner without its weights, to send to a worker."""
        return Runner(self.recipe, self.device, self.precision, root=store_dir())


_loaded: deque[weakref.ref[Runner]] = deque()
_resident: list[Runner] = []  # the one model that a worker holds
_one_task = threading.Lock()  # a worker may have several threads, but torch uses all its cores for one batch


def stored_rows(runners: Sequence[Runner], work: Work) -> list[np.ndarray]:
    """For each runner, a row for each item of the work."""
    keys = work.keys
    first, places = distinct(keys)
    tables = [np.empty((len(keys), runner.columns(work)), np.float32) for runner in runners]
    partitions = [runner.partition(work.kind, work.border, **work.settings) for runner in runners]
    lacking = [~partition.read(keys, table, first) for partition, table in zip(partitions, tables, strict=True)]

    if away := [i for i, runner in enumerate(runners) if lacking[i].any() and runner.is_remote]:
        _compute_on_cluster([(runners[i], work.take(np.flatnonzero(lacking[i]))) for i in away])
        for i in away:
            lacking[i] = ~partitions[i].read(keys, tables[i], first)
            if lacking[i].any():
                raise InputError(f"The workers' rows are not in {store_dir()}. Set VLMBOOK_CACHE to a shared folder.")

    if here := [i for i in range(len(runners)) if lacking[i].any()]:
        from vlmbook.models.compute import Job, compute

        compute([Job(runners[i].adapter, partitions[i], tables[i], lacking[i]) for i in here], work)
    repeats = np.flatnonzero(first[places] != np.arange(len(keys)))
    for table in tables:
        table[repeats] = table[first[places[repeats]]]
    return tables


def _compute_on_cluster(wanted: Sequence[tuple[Runner, Work]]) -> None:
    kind, jobs = wanted[0][1].kind, []
    cuts = cluster.shard_ends([len(work.keys) for _, work in wanted], cluster.worker_count(), _SHARD_ITEMS[kind])
    for (runner, work), ends in zip(wanted, cuts, strict=True):  # model by model, so a worker seldom changes weights
        jobs += [partial(_store, runner.order(), shard) for shard in work.shards(ends)]
    cluster.run_all(jobs, kind)


def _residing(runner: Runner) -> Runner:
    if _resident != [runner]:
        _resident[:] = [runner]
    return _resident[0]


def _answer(runner: Runner, question: Question) -> Sequence[float]:
    with _one_task:
        return question(_residing(runner).adapter)


def _store(runner: Runner, work: Work) -> None:
    with _one_task:
        stored_rows([_residing(runner)], work)
