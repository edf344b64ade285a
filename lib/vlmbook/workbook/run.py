"""papermill in a loop. A notebook's folder is replaced only when it has succeeded, and the page is kept up to date."""

import logging
import os
import shutil
import signal
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import groupby
from pathlib import Path

import filelock
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from vlmbook.data.files import bundled
from vlmbook.data.provenance import cores
from vlmbook.data.results import content_hash
from vlmbook.errors import InputError
from vlmbook.workbook import page, results
from vlmbook.workbook.plan import REPORT, Step
from vlmbook.workbook.results import Contents, Failure, Run

LIBRARY = [Path(__file__).parents[1], bundled("data_manifests")]
_MOST_AT_ONCE = 4
_PATIENCE_SECONDS = 5  # for an interrupted notebook to store its finished work
_PLAIN_ERRORS = ("InputError", "Unreachable", "StorageError")
_kernels: set[AsyncKernelManager] = set()


def run(steps: Sequence[Step], output: Path, *, strict: bool = False, scheduler: str = "", command: str = "") -> bool:
    """Run every step, and return whether all succeeded. `command` is quoted on the page."""
    if output.is_file():
        raise InputError(f"{output} is a file. Choose a folder for the outputs: OUTPUT=DIR, or --output DIR.")
    for folder in (output / step.name for step in steps):
        if any(folder.glob("*")) and folder not in results.folders(output):
            raise InputError(f"{folder} holds files that vlmbook did not write. Move them, or choose another output.")
    if scheduler and not any(step.measures for step in steps):
        print("Warning: The scheduler has no effect, since none of these notebooks measures.", file=sys.stderr)
    environment = {"VLMBOOK_STRICT": "1"} if strict else {}
    environment |= {"VLMBOOK_SCHEDULER": scheduler} if scheduler else {}
    environment |= {"VLMBOOK_TERMINAL": os.ttyname(2)} if os.isatty(2) else {}
    with _alone_in(output):
        return _Runner(steps, output, environment, command).run()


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
        return str(error.evalue) if error.ename in _PLAIN_ERRORS else f"{error.ename}: {error.evalue}"
    except DeadKernelError:
        return "Its kernel died, as happens when memory runs out. Finished work is stored, so the same command resumes."
    except Exception as error:  # whatever it is, it does not stop the other notebooks
        return f"{type(error).__name__}: {error}"
    return ""


class _Runner:
    def __init__(self, steps: Sequence[Step], output: Path, environment: dict[str, str], command: str) -> None:
        self.steps, self.output, self.command, self.id = steps, output, command, uuid.uuid4().hex[:12]
        self.environment = {**os.environ, **environment, "VLMBOOK_RUN": self.id, "VLMBOOK_HEADLESS": "1"}
        self.waiting = [step.name for step in steps]
        self.told: set[str] = set()
        self.state_of = cache(lambda path: results.state_of(Path(path), output))
        self.library = " ".join(map(self.state_of, LIBRARY))

    def run(self) -> bool:
        """A notebook that measures has the machine to itself. Those that draw run side by side."""
        print(f"Results appear in {self.output / page.INDEX} as they finish.", flush=True)
        try:
            for _, wave in groupby(self.steps, key=lambda step: step.measures and step.name):
                self._run_together(list(wave))
        finally:
            self.state_of.cache_clear()  # a checkpoint may have been overwritten meanwhile
            sections = self._write_page(running=False)
            self._finish_folders(sections)
        return self._conclude(sections)

    def _run_together(self, wave: list[Step]) -> None:
        """Notebooks execute in threads. All else happens in this one, so the page never sees half a change."""
        self._write_page(running=True)
        if wave[0].measures:
            print(f"{wave[0].name} is measuring.", flush=True)
        with ThreadPoolExecutor(min(cores(), _MOST_AT_ONCE)) as pool:
            futures = {pool.submit(self._execute, step): step for step in wave}
            try:
                for future in as_completed(futures):
                    self._end(futures[future], *future.result())
                    self._write_page(running=True)
            finally:
                number = signal.SIGINT  # Ctrl-C does not reach a kernel by itself
                while busy := [future for future in futures if not (future.cancel() or future.done())]:
                    for kernel in list(_kernels):
                        with suppress(RuntimeError, OSError):  # it has not started yet, or has ended
                            run_sync(kernel.signal_kernel)(number)
                    wait(busy, timeout=_PATIENCE_SECONDS)
                    number = signal.SIGTERM
                _kernels.clear()

    def _execute(self, step: Step) -> tuple[Run, str, float]:
        draft, started = self._draft(step), time.monotonic()
        draft.mkdir()
        inputs = {
            str(path): self.state_of(str(path)) for path in [step.path.absolute(), *results.paths_in(step.values)]
        }
        specs = results.specs_in(step.values) if step.measures else {}
        folders = {"output_dir": str(draft), "results": str(self.output)}
        parameters = {name: value for name, value in folders.items() if name in step.defaults} | step.parameters
        reason = execute(step.path, draft / step.path.name, parameters, self.environment)
        finished = datetime.now().astimezone().isoformat(" ", "minutes")
        record = Run(step.title, finished, self.id, self.command, time.time(), self.library, inputs, specs)
        return record, reason, time.monotonic() - started

    def _end(self, step: Step, record: Run, reason: str, seconds: float) -> None:
        draft, failed = self._draft(step), self.output / results.FAILED / step.path.name
        contents = Contents.read(draft)
        if contents.silent_hosts:  # later notebooks need not wait for them
            self.environment["VLMBOOK_SILENT_HOSTS"] = " ".join(contents.silent_hosts)
        failed.unlink(missing_ok=True)
        if reason:
            results.write(
                Failure(step.name, " ".join(reason.split())[:1000], self.command), failed.with_suffix(".json")
            )
            with suppress(FileNotFoundError):
                (draft / step.path.name).replace(failed)
        else:
            results.write(record, draft / results.RUN)
            with suppress(FileNotFoundError):
                (self.output / step.name).rename(self.output / f".{step.name}.old")
            draft.rename(self.output / step.name)
            failed.with_suffix(".json").unlink(missing_ok=True)
        self.waiting.remove(step.name)
        print(f"{step.name} failed." if reason else f"{step.name} took {seconds:.0f} s.", flush=True)
        for warning in contents.of_kind("warning"):
            if warning.name not in self.told:
                self.told.add(warning.name)
                print(f"Warning: {warning.name}", file=sys.stderr)

    def _write_page(self, *, running: bool) -> list[page.Section]:
        sections = []
        for folder in results.folders(self.output):
            stale = self._why_stale(folder.name)
            sections.append(page.Section.read(folder, self.id, stale))
        failures = list(results.failures(self.output).values())
        page.write_index(self.output, sections, page.Status(self.command, failures, self.waiting, running))
        return sections

    def _why_stale(self, name: str, dependants: tuple[str, ...] = ()) -> str:
        """Why a folder's outputs no longer stand, or nothing if they do."""
        last = Run.read(self.output / name)
        if name in self.waiting:
            return "This is from an earlier run, and the latest has not finished it."
        if name in results.failures(self.output):
            return "Its last run failed, and these outputs are from an earlier one."
        if last is None or name in dependants:
            return ""
        if last.library != self.library and not dependants:
            return "vlmbook has changed since."
        for path, state in last.inputs.items():
            if self.state_of(path) != state:
                return f"{path} {'has changed since' if Path(path).exists() else 'is gone'}."
        now = results.by_method(results.measured_specs(self.output))
        for model, specs in results.by_method(last.specs).items():
            if now[model] != specs:
                return f"{model} was {'+'.join(specs)} then, and is now {'+'.join(now[model])}."
        for lookup in Contents.read(self.output / name).lookups:
            table, _ = results.find_table(lookup["file"], self.output / lookup["results"])
            if (table and content_hash(table)) != lookup["digest"]:
                verb = "has been measured since" if table else "can no longer be used"
                return f"The table {Path(lookup['file']).stem} {verb}."
            maker = table.parent.name if table and table.parent.parent == self.output else ""
            if maker and (why := self._why_stale(maker, (*dependants, name))):
                return f"It rests on {maker}, which is out of date. {why}"
        return ""

    def _finish_folders(self, sections: list[page.Section]) -> None:
        """People open a folder's files without the index, so a folder and its own pages say if they are out of date.

        The report also takes in the other notebooks of its run, without their photos unless it shows its own.
        """
        failures = list(results.failures(self.output).values())
        for section in sections:
            note = section.folder / "OUT_OF_DATE.txt"
            note.unlink(missing_ok=True)
            if section.stale:
                note.write_text(f"{section.stale} Run {section.name} again.\n", "utf-8")
            if section.run is None or not (section.is_new or section.stale):
                continue
            others = [each for each in sections if section.name == REPORT and each.is_new and each is not section]
            others = [each for each in others if section.is_new and each.has_own]
            if not any(step.name == REPORT and step.values.get("show_photos") for step in self.steps):
                others = [replace(each, items=[i for i in each.items if i.kind != "cards"]) for each in others]
            for item in section.of_kind("page"):
                with suppress(FileNotFoundError):  # the user has taken a picture away
                    page.write_alone(item, [section, *others], page.Status(section.run.command, failures))

    def _conclude(self, sections: list[page.Section]) -> bool:
        new = [section for section in sections if section.is_new]
        left_out = {item.name: item.why for section in new for item in section.of_kind("left_out")}
        for why in dict.fromkeys(left_out.values()):
            print(f"Left out: {'; '.join(what for what in left_out if left_out[what] == why)}. {why}")
        failed = [step for step in self.steps if step.name not in {section.name for section in new}]
        for step in failed:
            kept = self.output / results.FAILED / step.path.name
            where = f"\n  The notebook, as far as it ran, is {kept}." if kept.exists() else ""
            print(f"FAILED {step.name}: {results.failures(self.output)[step.name].reason}{where}", file=sys.stderr)
        for section in sections:
            if section.stale and section.name not in {step.name for step in failed}:
                print(f"Out of date: {section.name}. {section.stale}")
        current = [section for section in new if not section.stale]
        lines = [item.name for block in page.opening(current)[1] for item in block.after if item.kind == "finding"]
        lines += [f"{headline.label}: {headline.item.name}" for headline in page.headlines(current)]
        print("\n".join(["", *lines, ""]))
        for section in current:
            for item in section.of_kind("page"):
                print(f"One file to send to a colleague: {section.folder / item.name}")
        print(f"{len(new)} of {len(self.steps)} notebooks are done. Open {self.output / page.INDEX}")
        return not failed

    def _draft(self, step: Step) -> Path:
        return self.output / f".{step.name}.{self.id}.draft"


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
