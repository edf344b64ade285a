"""Scale out on Dask. With no scheduler named, nothing is imported and nothing starts."""

import atexit
import logging
import math
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from vlmbook.data.provenance import cores
from vlmbook.errors import InputError
from vlmbook.progress import progress

if TYPE_CHECKING:
    from distributed import Client, Future, SpecCluster

Result = TypeVar("Result")

_CONNECT_SECONDS = 20
_LOOK_SECONDS = 2.0  # between looks at who has joined or left
_REMIND_SECONDS = 60.0
_NO_WORKER = "Waiting for a worker to join {}. {:.0f} min so far. Its jobs may be queued, or past their walltime."
_LOCAL_SETTINGS = {
    # Dask's defaults would set one thread for each worker, and have malloc hand back memory after every layer.
    "distributed.nanny.pre-spawn-environ": {"PYTHONHASHSEED": 1},
    # These feed a dashboard that is not shown, and would take a tenth of a core for each worker.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}
_chosen: list["Client | None"] = []


@contextmanager
def cluster(scheduler: "Client | str | None") -> Iterator["Client | None"]:
    """Within this block, models embed on a Dask cluster.

    `scheduler` is a `distributed.Client`, an address such as "tcp://host:8786", "local" for one worker on each GPU,
    or "local:N" for N workers. Workers must see the cache, the images and the checkpoints at the same paths.
    """
    with ExitStack() as stack:
        _chosen.append(_connect(scheduler, stack) if isinstance(scheduler, str) else scheduler)
        stack.callback(_chosen.pop)
        yield _chosen[-1]


def current_client() -> "Client | None":
    """The client of the enclosing `cluster` block, else that of `VLMBOOK_SCHEDULER`, else None."""
    if _chosen:
        return _chosen[-1]
    scheduler = os.environ.get("VLMBOOK_SCHEDULER")
    return _lasting_client(scheduler) if scheduler else None


def check_scheduler(scheduler: str) -> None:
    if not re.fullmatch(r"local(:[1-9]\d*)?|(tcp|tls|ucx)://\S+", scheduler):
        raise InputError(f"Unknown scheduler {scheduler!r}. Use local, local:N for N workers, or tcp://HOST:PORT.")


@cache
def _lasting_client(scheduler: str) -> "Client":
    stack = ExitStack()
    client = _connect(scheduler, stack)
    atexit.register(stack.close)
    return client


def _connect(scheduler: str, stack: ExitStack) -> "Client":
    from distributed import Client

    check_scheduler(scheduler)
    if scheduler.startswith("local"):
        address = stack.enter_context(_local_cluster(int(scheduler.partition(":")[2] or 0)))
        return stack.enter_context(Client(address, set_as_default=False))
    try:
        return stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Start one, or correct the address.") from error


def worker_environments(workers: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each worker gets its share of the cores and, since Dask does not assign them, one GPU."""
    workers = workers or len(gpus) or 1
    threads = str(max(1, cores() // workers))
    shared = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads)
    return [shared | ({"CUDA_VISIBLE_DEVICES": gpus[i % len(gpus)]} if gpus else {}) for i in range(workers)]


def _local_cluster(workers: int) -> "SpecCluster":
    import dask
    import torch
    from distributed import Nanny, Scheduler, SpecCluster

    count = torch.cuda.device_count()
    gpus = (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")[:count]
    logging.getLogger("distributed").setLevel(logging.ERROR)  # silence_logs does not reach the root logger's handlers
    quiet = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    # A task's error reaches the client anyway; what a worker logs is mostly the noise of shutting down.
    worker = quiet | {"nthreads": 1, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    # A worker imports the user's script, and perhaps torch with it, before its environment is set.
    threads = "import os, torch; torch.set_num_threads(int(os.environ['OMP_NUM_THREADS']))"
    worker["preload"] = [*dask.config.get("distributed.worker.preload"), threads]
    specs = {
        index: {"cls": Nanny, "options": worker | {"env": environment}}
        for index, environment in enumerate(worker_environments(workers, gpus))
    }
    with dask.config.set(_LOCAL_SETTINGS):
        return SpecCluster(specs, {"cls": Scheduler, "options": quiet}, silence_logs=logging.ERROR)


def worker_count() -> int:
    """How many workers there are now. With no cluster, this process is the one."""
    client = current_client()
    return max(1, len(client.nthreads())) if client else 1


def shard_ends(counts: Sequence[int], workers: int, most: int) -> list[list[int]]:
    """Where to cut each of several lists of items that are handed out in turn.

    Shards shrink with the work that is left, so that they are few and yet the workers finish together.
    """
    left = sum(counts)
    least, cuts = math.ceil(left / (16 * workers)), []
    for count in counts:
        ends = [0]
        while ends[-1] < count:
            size = min(count - ends[-1], most, max(least, left // (2 * workers)))
            ends.append(ends[-1] + size)
            left -= size
        cuts.append(ends[1:])
    return cuts


def on_a_worker(function: Callable[..., Result], *arguments: object) -> Result:
    """Run one call on the cluster, and wait for it."""
    return run_all([partial(function, *arguments)], "loading")[0]


def run_all(jobs: Sequence[Callable[[], Result]], what: str) -> list[Result]:
    """Each job's result, in the order that they end. Dask runs a dead worker's job again.

    A job is handed out only when a worker is free. Given a backlog, Dask would reorder it, and a worker would
    go back to a model that it had already put away.
    """
    from distributed import wait

    client = current_client()
    assert client is not None
    waiting, results, alone_since, reminders = deque(jobs), [], time.monotonic(), 0
    running: set[Future] = set()
    try:
        with progress(total=len(jobs), desc=what, unit="shard") as bar:
            while waiting or running:
                if workers := len(client.nthreads()):
                    alone_since, reminders = time.monotonic(), 0
                elif (waited := time.monotonic() - alone_since) >= reminders * _REMIND_SECONDS:
                    print(_NO_WORKER.format(client.scheduler.address, waited / 60), file=sys.stderr, flush=True)
                    reminders += 1
                while waiting and len(running) < max(1, workers):
                    running.add(client.submit(waiting.popleft(), pure=False))
                with suppress(TimeoutError), client.as_current():
                    wait(running, timeout=_LOOK_SECONDS, return_when="FIRST_COMPLETED")
                for future in [each for each in running if each.done()]:
                    running.remove(future)
                    results.append(future.result())
                    bar.update()
    finally:
        client.cancel(list(running))
    return results
