"""`make bench`: run each group in a process of its own, and print one table."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

from benchmarks import run_group
from vlmbook.data import provenance

GROUPS = [
    "text",
    "host",
    "generative",
    "decoders",
    "writing",
    "answering",
    "images",
    "zero_shot",
    "store",
    "workers",
    "gpu",
    "robustness",
    "composition",
    "standard",
    "arena",
    "growth",
    "slices",
]


def markdown(rows: list[dict]) -> str:
    columns = ["work", "peer", "ours", "theirs", "ratio", "target", "peak", "note"]
    table = pd.DataFrame(rows).reindex(columns=columns).astype(dict.fromkeys(["ours", "theirs", "peak"], float))
    table["ratio"] = table.theirs / table.ours
    for column, form in {"ours": "{:.2f} s", "theirs": "{:.2f} s", "ratio": "{:.2f}x", "peak": "{:.1f} GiB"}.items():
        table[column] = table[column].map(form.format, na_action="ignore")
    lines = [columns, ["---"] * len(columns), *table.astype(object).fillna("").to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("--only", default="", help=f"some of: {', '.join(GROUPS)}")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs; the times mean nothing")
    arguments = parser.parse_args()
    groups = arguments.only.replace(",", " ").split() or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"unknown group {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    os.environ["VLMBOOK_HEADLESS"] = "1"
    rows = []
    for name in groups:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            found = pool.submit(run_group, name, arguments.quick).result()
        print(f"{name}:\n{markdown(found)}" if found else f"{name}: not on this hardware", file=sys.stderr, flush=True)
        rows += found

    from vlmbook.engine.hardware import native_bfloat16

    about = provenance.current()
    print(f"\n{about['hardware']}, {'with' if native_bfloat16() else 'without'} native bfloat16")
    print(", ".join(f"{name} {version}" for name, version in about["versions"].items()), end="\n\n")
    print(markdown(rows))


if __name__ == "__main__":
    main()
