"""Run notebooks with papermill. Each one's folder of outputs is replaced only when it has succeeded."""

import json
import logging
import os
import re
import shutil
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import papermill

from vlmbook.data.provenance import cores
from vlmbook.errors import InputError
from vlmbook.workbook import page
from vlmbook.workbook.plan import Step

_MOST_AT_ONCE = 4
# A warning is for the user, who has no use for the line of the library that gave it.
_PLAIN_WARNINGS = "__import__('warnings').formatwarning = lambda message, *_, **__: f'Warning: {message}\\n'"


@dataclass(frozen=True)
class Failure:
    notebook: str
    reason: str


def run(steps: Sequence[Step], output: Path, *, strict: bool = False, scheduler: str = "") -> list[Failure]:
    """Measure first, one notebook at a time; then draw, several at once; then write the page."""
    for step in steps:
        folder = output / step.name
        held = {path.name for path in folder.glob("*")}
        if held and not held & {page.CONTENTS, page.RUN}:
            raise InputError(f"{folder} holds files that vlmbook did not write. Move them, or choose another output.")
    environment = {
        "VLMBOOK_RUN": uuid.uuid4().hex[:12],
        "VLMBOOK_HEADLESS": "1",
        "VLMBOOK_PROGRESS": "1" if sys.stderr.isatty() else "",
        "JUPYTER_PREFER_ENV_PATH": "1",  # this environment's kernel, even if the user has registered another
    }
    environment |= {"VLMBOOK_STRICT": "1"} if strict else {}
    environment |= {"VLMBOOK_SCHEDULER": scheduler} if scheduler else {}
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with patch.dict(os.environ, environment), ThreadPoolExecutor(min(cores(), _MOST_AT_ONCE)) as pool:
        outcomes = [_run_step(step, output) for step in steps if step.measures]
        outcomes += pool.map(lambda step: _run_step(step, output), [step for step in steps if not step.measures])
    failures = [outcome for outcome in outcomes if outcome]
    index = page.write(output, {failure.notebook: failure.reason for failure in failures})

    fresh = [output / step.name for step in steps if step.name not in {failure.notebook for failure in failures}]
    _tell_left_out({item["name"]: item["why"] for folder in fresh for item in page.items(folder, "left_out")})
    for failure in failures:
        kept = output / "failed" / f"{failure.notebook}.ipynb"
        print(f"FAILED {failure.notebook}: {failure.reason}\n  The traceback is in {kept}.", file=sys.stderr)
    print(f"{len(fresh)} of {len(steps)} notebooks ran. Open {index}")
    return failures


def _tell_left_out(reasons: dict[str, str]) -> None:
    """Each cause, which is the first sentence of a reason, is told once."""
    causes = defaultdict(list)
    for what, why in reasons.items():
        causes[why.partition(". ")[0]].append(what)
    for cause, things in causes.items():
        why = reasons[things[0]] if len(things) == 1 else f"{cause}. The page says where to put the files."
        print(f"Left out: {'; '.join(things)}. {why}")


def _run_step(step: Step, output: Path) -> Failure | None:
    started, draft = time.monotonic(), output / f".{step.name}.draft"
    executed, failed = draft / step.path.name, output / "failed" / step.path.name
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    automatic = {"output_dir": str(draft), "results": str(output)}
    parameters = {name: value for name, value in automatic.items() if name in step.defaults} | step.parameters
    print(f"{step.name} ...\n", end="", flush=True)  # one write, since threads share the terminal
    try:
        papermill.execute_notebook(
            _literal(step.path),
            _literal(executed),
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr if step.measures else None,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL", f"--IPKernelApp.exec_lines={_PLAIN_WARNINGS}"],
        )
    except Exception as error:  # a cell's error, or a dead kernel: neither stops the other notebooks
        if executed.exists():
            failed.parent.mkdir(exist_ok=True)
            executed.replace(failed)
        shutil.rmtree(draft)
        cell_error = isinstance(error, papermill.PapermillExecutionError)
        reason = f"{error.ename}: {error.evalue}" if cell_error else f"{type(error).__name__}: {error}"  # type: ignore[attr-defined]
        return Failure(step.name, re.sub(r"\s+", " ", reason)[:600])

    about = {"title": step.title, "finished": datetime.now().astimezone().isoformat(" ", "minutes")}
    (draft / page.RUN).write_text(json.dumps(about))
    old = output / f".{step.name}.old"
    shutil.rmtree(old, ignore_errors=True)
    if (output / step.name).exists():
        (output / step.name).rename(old)
    draft.rename(output / step.name)
    shutil.rmtree(old, ignore_errors=True)
    failed.unlink(missing_ok=True)
    if silent := page.contents(output / step.name).get("silent_hosts"):  # later notebooks need not wait for them
        os.environ["VLMBOOK_SILENT_HOSTS"] = " ".join(silent)
    print(f"{step.name} took {time.monotonic() - started:.0f} s\n", end="", flush=True)
    return None


def _literal(path: Path) -> str:
    """papermill treats a path as a format string."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")
