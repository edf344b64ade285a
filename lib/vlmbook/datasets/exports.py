"""CLIP_benchmark's WebDataset exports: reading one, and getting a benchmark's from the Hugging Face hub.

An export is `classnames.txt`, its templates, and `test/<i>.tar`, in which each image has a `.cls` file.
"""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

from vlmbook import data
from vlmbook.data import downloads
from vlmbook.data.files import switch
from vlmbook.data.manifests import File
from vlmbook.datasets.dataset import Labelled
from vlmbook.datasets.files import as_folder, images_in, lines_of
from vlmbook.errors import InputError, Unreachable

# Each benchmark's dataset under the hub's `clip-benchmark`, as CLIP_benchmark's README and list of datasets name it.
ON_HUB = {
    "imagenet": "wds_imagenet1k",
    "imagenet_v2": "wds_imagenetv2",
    "imagenet_r": "wds_imagenet-r",
    "imagenet_sketch": "wds_imagenet_sketch",
    "imagenet_a": "wds_imagenet-a",
    "objectnet": "wds_objectnet",
}
_COUNT = "test/nshards.txt"
_NAMES = "classnames.txt"
_TEMPLATES = "zeroshot_classification_templates.txt"


def is_export(root: Path) -> bool:
    return (root / _COUNT).exists()


def read_export(root: Path) -> tuple[list[Labelled], list[str], tuple[str, ...] | None]:
    """The images, keyed by their class's index; the class names; and the templates, if the export has any."""
    labelled = []
    for shard in _shards(root / _COUNT):
        for file in images_in(as_folder(root / shard)):
            index = "".join(lines_of(file.with_suffix(".cls")))
            labelled.append(Labelled(f"{Path(shard).stem}/{file.name}", file, index))
    templates = lines_of(root / _TEMPLATES) if (root / _TEMPLATES).exists() else []
    return labelled, lines_of(root / _NAMES), tuple(line.replace("{c}", "{}") for line in templates) or None


def downloaded(benchmark: str) -> Path | None:
    """The folder of a benchmark's export, if the cache or the mirror holds all of it."""
    for home in downloads.homes(ON_HUB[benchmark]):
        if is_export(home) and all((home / name).is_file() for name in (_NAMES, *_shards(home / _COUNT))):
            return home
    return None


def download(benchmark: str) -> Path:
    """Say what a benchmark's terms are and how large its export is, then download the export into the cache."""
    about, name = data.manifest(benchmark), ON_HUB[benchmark]
    if switch("VLMBOOK_OFFLINE"):
        raise Unreachable(f"VLMBOOK_OFFLINE forbids downloads, and {about.title} is not here.")
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    base = f"{hub}/datasets/clip-benchmark/{name}/resolve/main/"
    texts = {file: File(base + file, None) for file in (_COUNT, _NAMES, _TEMPLATES)}
    export = replace(about, name=name, files=texts)
    shards = {file: _describe(base + file) for file in _shards(downloads.obtain(export, _COUNT))}

    gigabytes = sum(size for _, size in shards.values()) / 1e9
    logging.getLogger("vlmbook").warning(
        f"Downloading {about.title} as CLIP_benchmark's export, clip-benchmark/{name}: {gigabytes:,.2f} GB, "
        f"and as much again to unpack. By using it you accept its terms: {about.licence}."
    )
    export = replace(export, files=texts | {file: described for file, (described, _) in shards.items()})
    for file in export.files:
        downloads.obtain(export, file)
    return downloaded(benchmark) or downloads.homes(name)[0]


def _describe(url: str) -> tuple[File, int]:
    """A shard and its size. The hub gives a large file's SHA-256, which the download is checked against."""
    import requests

    timeout = (downloads.CONNECT_SECONDS, downloads.STALL_SECONDS)
    try:
        answer = requests.head(url, timeout=timeout)
        if answer.is_redirect and "X-Linked-Size" not in answer.headers:  # to a renamed dataset, or from a mirror
            last = requests.head(url, timeout=timeout, allow_redirects=True)
            answer = next((step for step in last.history if "X-Linked-Size" in step.headers), last)
    except requests.RequestException:
        raise Unreachable(f"{url} does not answer. Try again: what has been downloaded is kept.") from None
    if not answer.ok:
        raise Unreachable(f"{url} answers with status {answer.status_code}. Get the dataset from its publisher.")
    digest = re.search(r"[0-9a-f]{64}", answer.headers.get("X-Linked-Etag", ""))
    size = answer.headers.get("X-Linked-Size") or answer.headers.get("Content-Length", "0")
    return File(url, digest[0] if digest else None), int(size)


def _shards(count_file: Path) -> list[str]:
    count = "".join(lines_of(count_file))
    if not count.isdecimal() or int(count) == 0:
        raise InputError(f"{count_file} must hold the number of shards, not {count[:40]!r}.")
    return [f"test/{number}.tar" for number in range(int(count))]
