"""The actions of `vlmbook data`. Each prints its findings, and returns whether something is wrong."""

from collections.abc import Sequence
from pathlib import Path

from vlmbook.data.downloads import fetch_all, homes, intact
from vlmbook.data.manifests import datasets, manifest
from vlmbook.errors import InputError
from vlmbook.progress import progress


def _present(dataset: str) -> dict[Path, str]:
    """Every copy on this machine of a dataset's files, with the file's name."""
    copies = {home / name: name for home in homes(dataset) if home.is_dir() for name in manifest(dataset).files}
    return {path: name for path, name in copies.items() if path.is_file()}


def show(names: Sequence[str]) -> bool:
    """A line for each dataset, and the whole manifest for those that are named."""
    for about in map(manifest, names or datasets()):
        here = f"{len(set(_present(about.name).values()))}/{len(about.files)}"
        print(f"{about.name:<22} {here:>8} files here  {about.title}")
        for field in ("licence", "citation", "layout", "manual") if names else ():
            if text := getattr(about, field):
                print(f"  {field}: {text.strip()}")
    return False


def download(names: Sequence[str]) -> bool:
    if not names:
        raise InputError("Name the datasets to download, since some are very large. `vlmbook data` lists them.")
    for about in list(map(manifest, names)):
        if not about.files:
            raise InputError(f"{about.title} must be downloaded by hand. {about.manual or ''}")
        print(f"{about.name}: {len(fetch_all(about.name))} files here. Licence: {about.licence}")
    return False


def verify(names: Sequence[str]) -> bool:
    """Check the hash of every file that is here. A dataset that is named must also be whole."""
    wrong = False
    for about in map(manifest, names or datasets()):
        present = _present(about.name)
        if not present and not names:
            continue
        files = progress(present.items(), desc=about.name, unit="file")
        damaged = [path for path, name in files if not intact(path, about.files[name].hash)]
        counts = {
            "whole": sum(about.files[name].hash is not None for name in present.values()) - len(damaged),
            "with no published hash": sum(about.files[name].hash is None for name in present.values()),
            "damaged": len(damaged),
            "missing": len(about.files.keys() - present.values()),
        }
        print(f"{about.name}: " + ", ".join(f"{count} {state}" for state, count in counts.items() if count))
        for path in damaged:
            print(f"  {path} has the wrong hash. `vlmbook data download {about.name}` gets a whole copy.")
        wrong |= bool(damaged) or bool(names and counts["missing"])
    return wrong
