"""papermill in a loop. A notebook's folder is replaced only when it has succeeded, and the page is kept up to date."""

import logging
import os
import shutil
import signal
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import filelock
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from vlmbook.data import datasets, fetch_all
from vlmbook.data.files import bundled, switch
from vlmbook.data.provenance import cores
from vlmbook.errors import InputError
from vlmbook.workbook import results
from vlmbook.workbook.page import INDEX, Page, Section, now
from vlmbook.workbook.plan import RENEW, REPORT, Step
from vlmbook.workbook.results import RUN, Contents, Run

LIBRARY = [Path(__file__).parents[1], bundled("data_manifests")]
_MOST_AT_ONCE = 4
_PATIENCE_SECONDS = 5  # for an interrupted notebook to store its finished work
_PLAIN_ERRORS = ("InputError", "Unreachable", "StorageError")
_kernels: set[AsyncKernelManager] = set()


def run(steps: Sequence[Step], output: Path, environment: Mapping[str, str], command: str, *, force: bool) -> bool:
    """Run the steps, and return whether all succeeded. `command` is quoted on the page."""
    if output.is_file():
        raise InputError(f"{output} is a file. Choose a folder for the outputs: OUTPUT=DIR, or --output DIR.")
    for folder in (output / step.name for step in steps):
        if any(folder.glob("*")) and folder not in results.folders(output):
            raise InputError(f"{folder} holds files that vlmbook did not write. Move them, or choose another output.")
    with _alone_in(output):
        return _Runner(steps, output, environment, command).run(force=force)


def execute(notebook: Path, executed: Path, parameters: Mapping[str, object], environment: Mapping[str, str]) -> str:
    """Run a notebook in a kernel of this Python. Returns why it failed, or nothing if it did not."""

    class Manager(AsyncKernelManager):
        async def start_kernel(self, **options: object) -> None:  # type: ignore[override]
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])  # not one that the user has registered
            _kernels.add(self)
            await super().start_kernel(**options | {"env": dict(environment)})

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    paths = [str(path.absolute()).replace("{", "{{").replace("}", "}}") for path in (notebook, executed)]
    try:
        papermill.execute_notebook(
            *paths,  # which papermill treats as format strings
            dict(parameters),
            kernel_name="python3",
            kernel_manager_class=Manager,
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        advice = f". {RENEW}" if error.ename in ("AttributeError", "ImportError") else ""
        return str(error.evalue) if error.ename in _PLAIN_ERRORS else f"{error.ename}: {error.evalue}{advice}"
    except DeadKernelError:
        return "Its kernel died, as happens when memory runs out. Finished work is stored, so the same command resumes."
    except Exception as error:  # whatever it is, it does not stop the other notebooks
        return f"{type(error).__name__}: {error}"
    return ""


class _Runner:
    """Notebooks execute in threads. All else happens in the main one, so the page never sees half a change."""

    def __init__(self, steps: Sequence[Step], output: Path, environment: Mapping[str, str], command: str) -> None:
        self.steps, self.output, self.command, self.id = steps, output, command, uuid.uuid4().hex[:12]
        self.environment = {**os.environ, **environment, "VLMBOOK_RUN": self.id, "VLMBOOK_HEADLESS": "1"}
        self.environment |= {"VLMBOOK_TERMINAL": os.ttyname(2)} if os.isatty(2) else {}
        self.is_strict = "VLMBOOK_STRICT" in environment or switch("VLMBOOK_STRICT")
        self.waiting = [step.name for step in steps]
        self.started: dict[Future[Run], Step] = {}
        self.warn = cache(lambda text: print(f"Warning: {text}", file=sys.stderr))  # each once
        self.state_of = cache(lambda path: results.state_of(Path(path), output))
        self.library = " ".join(map(self.state_of, LIBRARY))

    def run(self, *, force: bool) -> bool:
        """A notebook starts when all before it that measure have ended, so those that draw run side by side."""
        print(f"Results appear in {self.output / INDEX} as they finish.", flush=True)
        self._write_page(running=True)
        pool = ThreadPoolExecutor(min(cores(), _MOST_AT_ONCE))
        try:
            for step in self.steps:
                while any(each.measures for each in self.started.values()):
                    self._end_some()
                if not force and self._is_up_to_date(step):
                    self.waiting.remove(step.name)
                    print(f"{step.name} is up to date.", flush=True)
                else:
                    self.started[pool.submit(self._execute, step)] = step
            while self.started:
                self._end_some()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            _stop_kernels([future for future in self.started if not future.cancelled()])
            self.state_of.cache_clear()  # a checkpoint may have been overwritten meanwhile
            page = self._write_page(running=False)
            self._finish_folders(page)
        return self._conclude(page)

    def _is_up_to_date(self, step: Step) -> bool:
        """Whether a notebook's last outputs are whole, and rest on unchanged reference data alone.

        Whatever shows the user's own results runs every time, since no list of its inputs is sure to be complete.
        """
        folder = self.output / step.name
        last, items = Run.read(folder / RUN), Contents.read(folder).items
        origins = {item.origin for item in items if item.origin or (item.is_output and item.role == "own")}
        if not (origins and all(map(results.is_reference, origins))) or not last or last.had_parameters:
            return False
        if step.parameters or self._why_stale(step.name) or not all((folder / name).exists() for name in last.files):
            return False
        left_out = [item.name for item in items if item.kind == "left_out"]
        return not (left_out and self.is_strict) and all(map(_is_out_of_reach, left_out))

    def _execute(self, step: Step) -> Run:
        draft, started = self._draft(step), time.time()
        draft.mkdir()
        if step.measures:
            print(f"{step.name} is measuring.", flush=True)
        named = map(str, [step.path.absolute(), *results.paths_in(step.values)])
        inputs = {path: self.state_of(path) for path in named}
        specs = results.specs_in(step.values) if step.measures else {}
        folders = {"output_dir": str(draft), "results": str(self.output)}
        parameters = {name: value for name, value in folders.items() if name in step.defaults} | step.parameters
        reason = " ".join(execute(step.path, draft / step.path.name, parameters, self.environment).split())[:1000]
        made = Run(step.title, now(), self.command, time.time(), time.time() - started, self.library, inputs, specs)
        files = [path.name for path in draft.iterdir()]
        return replace(made, reason=reason, had_parameters=bool(step.parameters), files=files)

    def _end_some(self) -> None:
        for future in wait(self.started, return_when=FIRST_COMPLETED).done:
            self._end(self.started.pop(future), future.result())
        self._write_page(running=True)

    def _end(self, step: Step, record: Run) -> None:
        draft, failed = self._draft(step), self.output / results.FAILED / step.path.name
        contents = Contents.read(draft)
        if contents.silent_hosts:  # later notebooks need not wait for them
            self.environment["VLMBOOK_SILENT_HOSTS"] = " ".join(contents.silent_hosts)
        for item in contents.items:
            if item.kind == "warning":
                self.warn(item.name)
        failed.unlink(missing_ok=True)
        if record.reason:
            results.write(record, failed.with_suffix(".json"))
            with suppress(FileNotFoundError):
                (draft / step.path.name).replace(failed)
        else:
            results.write(record, draft / RUN)
            with suppress(FileNotFoundError):
                (self.output / step.name).rename(self.output / f".{step.name}.old")
            draft.rename(self.output / step.name)
            failed.with_suffix(".json").unlink(missing_ok=True)
        self.waiting.remove(step.name)
        print(step.name, "failed." if record.reason else f"took {record.seconds:.0f} s.", flush=True)

    def _write_page(self, *, running: bool) -> Page:
        failures, sections = results.failures(self.output), []
        done = {step.name for step in self.steps} - {*self.waiting, *failures}
        for folder in results.folders(self.output):
            is_waiting = folder.name in self.waiting
            stale = "The latest run has not finished it." if is_waiting else self._why_stale(folder.name)
            sections.append(Section.read(folder, stale, is_new=folder.name in done))
        page = Page(sections, self.command, failures, self.waiting, running)
        page.write_index(self.output)
        return page

    def _why_stale(self, name: str, dependants: tuple[str, ...] = ()) -> str:
        """Why a folder's outputs no longer stand, or nothing if they do."""
        last = Run.read(self.output / name / RUN)
        if name in results.failures(self.output):
            return "Its last run failed, and these outputs are from an earlier one."
        if last is None or name in dependants:
            return ""
        if last.library != self.library and not dependants:
            return "vlmbook has changed since."
        for path, state in last.inputs.items():
            if self.state_of(path) != state:
                return f"{path} {'has changed since' if Path(path).exists() else 'is gone'}."
        latest = results.by_method(results.measured_specs(self.output))
        for model, specs in results.by_method(last.specs).items():
            if latest[model] != specs:
                return f"{model} was {specs} then, and is now {latest[model]}."
        for pattern, then in Contents.read(self.output / name).tables.items():
            tables, _ = results.find_tables(pattern, self.output)
            if changed := results.digests(tables).items() ^ then.items():
                table, _ = min(changed)
                return f"The table {table} {'has been measured since' if table in tables else 'can no longer be used'}."
            for maker in sorted({path.parent.name for path in tables.values()}):
                if why := self._why_stale(maker, (*dependants, name)):
                    return f"It rests on {maker}, which is out of date. {why}"
        return ""

    def _finish_folders(self, page: Page) -> None:
        """People open a folder's files without the index, so a folder and its own pages say if they are out of date.

        The report also takes in the other notebooks of its run, without their photos unless it shows its own.
        """
        others = [each for each in page.sections if each.is_new and each.has_own and each.name != REPORT]
        if not any(step.name == REPORT and step.values.get("show_photos") for step in self.steps):
            others = [replace(each, items=[item for item in each.items if item.kind != "cards"]) for each in others]
        for section in page.sections:
            note = section.folder / "OUT_OF_DATE.txt"
            note.unlink(missing_ok=True)
            if section.stale:
                note.write_text(f"{section.stale} Run {section.name} again.\n", "utf-8")
            if section.run and (section.is_new or section.stale):
                sections = [
                    replace(section, is_new=True),
                    *(others if section.is_new and section.name == REPORT else []),
                ]
                for item in section.of_kind("page"):
                    with suppress(FileNotFoundError):  # the user has taken a picture away
                        Page(sections, section.run.command, page.failures).write_alone(item)

    def _conclude(self, page: Page) -> bool:
        new = [section for section in page.sections if section.is_new]
        failed = [step.name for step in self.steps if step.name in page.failures]
        left_out = {item.name: item.why for section in new for item in section.of_kind("left_out")}
        for why in dict.fromkeys(left_out.values()):
            print(f"Left out: {'; '.join(what for what in left_out if left_out[what] == why)}. {why}")
        for name in failed:
            kept = self.output / results.FAILED / f"{name}.ipynb"
            where = f"\n  The notebook, as far as it ran, is {kept}." if kept.exists() else ""
            print(f"FAILED {name}: {page.failures[name].reason}{where}", file=sys.stderr)
        for section in page.sections:
            if section.stale and section.name not in failed:
                print(f"Out of date: {section.name}. {section.stale}")
        current = Page([section for section in new if not section.stale])
        lines = [item.name for item in current.opening.of_kind("finding")] if current.opening else []
        print("", *lines, *(f"{each.label}: {each.item.name}" for each in current.headlines()), "", sep="\n")
        for section in current.sections:
            for item in section.of_kind("page"):
                print(f"One file to send to a colleague: {section.folder / item.name}")
        print(f"{len(new)} of {len(self.steps)} notebooks are done. Open {self.output / INDEX}")
        return not failed

    def _draft(self, step: Step) -> Path:
        return self.output / f".{step.name}.{self.id}.draft"


def _is_out_of_reach(name: str) -> bool:
    """Whether this names a dataset that still cannot be had."""
    try:
        if name in datasets():
            fetch_all(name)
    except InputError:
        return True
    return False


def _stop_kernels(started: list[Future[Run]]) -> None:
    """Ctrl-C does not reach a kernel by itself."""
    number = signal.SIGINT
    while busy := [future for future in started if not future.done()]:
        for kernel in list(_kernels):
            with suppress(RuntimeError, OSError):  # it has not started yet, or has ended
                run_sync(kernel.signal_kernel)(number)
        wait(busy, timeout=_PATIENCE_SECONDS)
        number = signal.SIGTERM
    _kernels.clear()


@contextmanager
def _alone_in(output: Path) -> Iterator[None]:
    """Two runs in one folder would draw from each other's tables. The lock goes with the process that holds it."""
    output.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(output / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        print(f"Another run is writing to {output}, so this one waits. OUTPUT=DIR would write elsewhere.", flush=True)
        lock.acquire(poll_interval=0.5)
    try:
        _tidy(output)
        yield
    finally:
        _tidy(output)
        lock.release()


def _tidy(output: Path) -> None:
    """Remove unfinished work, and put back a folder whose replacement was cut short."""
    for old in output.glob(".*.old"):
        if not (folder := output / old.stem[1:]).exists():
            old.rename(folder)
    for leftover in [*output.glob(".*.old"), *output.glob(".*.draft")]:
        shutil.rmtree(leftover, ignore_errors=True)
