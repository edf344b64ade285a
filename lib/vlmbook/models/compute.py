"""Run adapters over the items that the store lacks, saving rows as they come."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
from PIL import Image, ImageOps
from torch import Tensor

from vlmbook.data import open_image
from vlmbook.engine.continuation import Inputs
from vlmbook.engine.hardware import Feeder, ahead, in_processes
from vlmbook.engine.packing import token_batches
from vlmbook.engine.store import Partition, writing
from vlmbook.errors import InputError
from vlmbook.models.adapters.base import Adapter, Encode, Prepared
from vlmbook.models.adapters.dual_encoders import Blip
from vlmbook.models.adapters.generative import Generative
from vlmbook.models.adapters.templates import Exchange
from vlmbook.models.recipe import NO_IMAGE, Work
from vlmbook.progress import progress

_BLIND_TEXTS_AT_ONCE = 512  # with no image to run again, blocks are small, so that rows are saved often
_TEXTS_AT_ONCE = 16_384  # tokenized together, while the model works on the block before
_WORTH_FORKING = 1024  # images


@dataclass
class Job:
    adapter: Adapter
    partition: Partition
    table: np.ndarray  # filled in place, a row for each item of the work
    lacking: np.ndarray


def compute(jobs: Sequence[Job], work: Work) -> None:
    if work.kind == "images":
        _images(jobs, work)
    else:
        for job in jobs:
            {"texts": _texts, "pairs": _pairs, "answers": _answers, "choices": _choices}[work.kind](job, work)


@contextmanager
def _feeder(job: Job, work: Work, encode: Encode) -> Iterator[Feeder]:
    """A feeder whose batches are labelled with their items' indices."""
    name = job.adapter.name
    bar = progress(total=int(job.lacking.sum()), desc=name[-30:], unit=f" {work.kind}")

    def deliver(indices: np.ndarray, rows: np.ndarray) -> None:
        if not np.isfinite(np.vdot(rows, rows)):
            raise InputError(f"{name} gave values that are not finite. Check its weights, or use precision='float32'.")
        job.table[indices, : rows.shape[1]] = rows
        save(indices)
        bar.update(len(rows))

    feeder = Feeder(encode, job.adapter.runtime, deliver)
    with bar, writing(job.partition, work.keys, job.table) as save:
        try:
            yield feeder
        finally:
            feeder.collect()


def _cropped(path: str, border: int) -> Image.Image:
    image = open_image(path)
    if not 0 <= 2 * border < min(image.size):
        raise InputError(f"{path} is {image.width} by {image.height}, so a border of {border} cannot be cropped.")
    return ImageOps.crop(image, border) if border else image


def _images(jobs: Sequence[Job], work: Work) -> None:
    wanted = work.in_order(np.flatnonzero(np.any([job.lacking for job in jobs], axis=0))).tolist()
    sizes = [job.adapter.images_in_batch for job in jobs]

    def prepare(index: int) -> list[Prepared | None]:
        image = _cropped(work.items[index], work.border)
        return [job.adapter.prepare_image(image) if job.lacking[index] else None for job in jobs]

    processes = jobs[0].adapter.runtime.decoders * (len(wanted) >= _WORTH_FORKING)
    decoded = in_processes(prepare, wanted, processes) if processes else ahead(prepare, wanted, depth=2 * max(sizes))
    with closing(decoded), ExitStack() as stack:
        feeders = [stack.enter_context(_feeder(job, work, job.adapter.encode_images)) for job in jobs]
        batches: list[dict[int, Prepared]] = [{} for _ in jobs]
        for index, inputs in zip(wanted, decoded, strict=True):
            for batch, size, feeder, prepared in zip(batches, sizes, feeders, inputs, strict=True):
                if prepared is not None:
                    batch[index] = prepared
                if batch and (len(batch) == size or index == wanted[-1]):
                    feeder.feed(np.array(list(batch)), list(batch.values()))
                    batch.clear()


def _texts(job: Job, work: Work) -> None:
    adapter, wanted = job.adapter, np.flatnonzero(job.lacking)
    # Each block is sorted by its tokens. Sorting across blocks shares a little more, which a GPU would only wait for.
    wanted = wanted if adapter.runtime.device.type == "cuda" else work.in_order(wanted)
    blocks = np.array_split(wanted, -(-len(wanted) // _TEXTS_AT_ONCE))

    def prepare(block: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        tokens, job.table[block, -1] = adapter.tokenize([work.items[index] for index in block.tolist()])
        return tokens, token_batches(tokens, adapter.tokens_in_batch, adapter.shares_prefixes)

    with _feeder(job, work, adapter.encode_tokens) as feeder, closing(ahead(prepare, blocks, 1, threads=1)) as ready:
        for block, (tokens, batches) in zip(blocks, ready, strict=True):
            for batch in batches:
                feeder.feed(block[batch], tokens[batch])


def _by_image(job: Job, work: Work) -> dict[str, np.ndarray]:
    """The pairs that the store lacks, for each image."""
    wanted = work.in_order(np.flatnonzero(job.lacking)).tolist()
    return {path: np.array(list(group)) for path, group in groupby(wanted, lambda index: work.items[index][0])}


def _pairs(job: Job, work: Work) -> None:
    adapter, groups = job.adapter, _by_image(job, work)
    assert isinstance(adapter, Blip)
    decoded = ahead(lambda path: adapter.prepare_image(open_image(path)), groups, depth=8)
    with _feeder(job, work, lambda tokens: adapter.match(image, tokens)) as feeder, closing(decoded):
        for group, prepared in zip(groups.values(), decoded, strict=True):
            image = adapter.look_at(prepared)
            tokens, job.table[group, -1] = adapter.tokenize([work.items[index][1] for index in group])
            for batch in token_batches(tokens, adapter.tokens_in_batch, shares_prefixes=False):
                feeder.feed(group[batch], tokens[batch])


def _heads(job: Job, work: Work, paths: Sequence[str]) -> Iterator[list[tuple[int, Exchange, Inputs]]]:
    """As many images at a time as a generative model packs: each one's place, and its inputs up to where texts part."""
    assert isinstance(job.adapter, Generative)
    exchange, options = job.adapter.exchange(work.prompt, paths[0] == NO_IMAGE), job.adapter.framing

    def prepare(place: int) -> tuple[int, Exchange, Inputs]:
        images = [] if paths[place] == NO_IMAGE else [_cropped(paths[place], work.border)]
        return place, exchange, exchange.head(images, **options)

    with closing(ahead(prepare, range(len(paths)), depth=4 + job.adapter.trees_in_batch, threads=4)) as heads:
        while pack := list(islice(heads, job.adapter.trees_in_batch)):
            yield pack


def _answers(job: Job, work: Work) -> None:
    adapter, blocks = job.adapter, []
    paths: list[str] = []
    assert isinstance(adapter, Generative)
    for path, group in _by_image(job, work).items():
        size = _BLIND_TEXTS_AT_ONCE if path == NO_IMAGE else _TEXTS_AT_ONCE
        blocks += np.split(group, range(size, len(group), size))
        paths += [path] * (len(blocks) - len(paths))
    with _feeder(job, work, adapter.score) as feeder:
        for pack in _heads(job, work, paths):
            images = []
            for place, exchange, head in pack:
                texts = [work.items[index][1] for index in blocks[place].tolist()]
                answers, job.table[blocks[place], -1] = exchange.answers(texts, adapter.room_after(head))
                images.append((head, answers))
            feeder.feed(np.concatenate([blocks[place] for place, *_ in pack]), images)


def _choices(job: Job, work: Work) -> None:
    """A row holds the log-probability of each choice as the whole answer, the end of the turn included."""
    adapter, wanted = job.adapter, work.in_order(np.flatnonzero(job.lacking))
    assert isinstance(adapter, Generative)

    def encode(pack: list[tuple[int, Exchange, Inputs]]) -> Tensor:
        images = []
        for _, exchange, head in pack:
            answers, cut = exchange.answers(work.choices, adapter.room_after(head))
            if cut.any():
                name = work.choices[cut.argmax()]
                raise InputError(f"The class name {name[:60]!r} overflows the context. Shorten it.")
            images.append((head, answers))
        total, _, end = adapter.score(images).T
        return (total + end).view(len(pack), -1)

    with _feeder(job, work, encode) as feeder:
        for pack in _heads(job, work, [work.items[index] for index in wanted.tolist()]):
            feeder.feed(wanted[[place for place, *_ in pack]], pack)
