"""Side-by-side timings. Each group is a module with `run(quick)`, which returns its rows."""

import importlib

from vlmbook.errors import Unreachable


def run_group(name: str, quick: bool) -> list[dict]:
    try:
        return importlib.import_module(f"benchmarks.{name}").run(quick=quick)
    except Unreachable as error:
        return [{"work": name, "note": f"Not run: {error}"}]
