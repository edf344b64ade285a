"""The `vlmbook` command. Each action imports what it needs, so that `--help` is instant."""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from vlmbook.errors import InputError
from vlmbook.workbook.parameters import refuse_key, split_list


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    try:
        for word in words:  # before any message can repeat it
            refuse_key(word, "The command")
        arguments = _parser().parse_args(words, argparse.Namespace(words=words))
        return int(arguments.act(arguments) or 0)
    except (InputError, OSError) as error:
        print(f"vlmbook: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("vlmbook: interrupted. Finished work is stored, so the same command resumes.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("vlmbook", description="Find where a vision-language model fails.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    for name, profile, purpose in [
        ("figures", "default", "run the notebooks and write figures/index.html"),
        ("report", "report", "say which model is better, and where, in one page for a colleague"),
    ]:
        command = commands.add_parser(name, help=purpose, allow_abbrev=False)
        command.set_defaults(act=_figures, usual_profile=profile)
        command.add_argument("--profile", default="", help=f"a profile of notebooks/figures.yml (default: {profile})")
        command.add_argument("--only", default="", metavar="21,3", help="the notebooks whose names start so")
        command.add_argument(
            "--models", default="", metavar="A,B", help="model specs; NAME=SPEC renames one, NAME=A+B joins runs"
        )
        command.add_argument(
            "--set",
            action="extend",
            nargs="+",
            default=[],
            metavar="NAME=VALUE",
            help="a notebook parameter, wherever it exists; 21.NAME=VALUE for one notebook",
        )
        command.add_argument("--set-line", default="", help=argparse.SUPPRESS)  # make's SET, split as a shell would
        command.add_argument("--make", default="", help=argparse.SUPPRESS)  # the target, if make is the caller
        command.add_argument("--force", action="store_true", help="also run the notebooks that are up to date")
        command.add_argument("--strict", action="store_true", help="fail if anything has to be left out")
        command.add_argument("--scheduler", default="", help="embed on Dask: local, local:N or tcp://HOST:PORT")
        command.add_argument("--output", type=Path, default=Path("figures"), metavar="DIR", help="default: figures")

    init = commands.add_parser("init", help="copy the notebooks into a folder of your own")
    init.set_defaults(act=_init)
    init.add_argument("folder", type=Path, metavar="DIR")

    data = commands.add_parser("data", help="list, download or verify datasets")
    data.set_defaults(act=_data)
    data.add_argument("action", nargs="?", choices=["list", "download", "verify"], default="list")
    data.add_argument("datasets", nargs="*", metavar="DATASET")

    cache = commands.add_parser("cache", help="show or prune the embedding store")
    cache.set_defaults(act=_cache)
    cache.add_argument("action", nargs="?", choices=["show", "prune"], default="show")
    cache.add_argument("--model", help="prune this model's embeddings")
    cache.add_argument("--days", type=float, help="prune embeddings unused for this many days")
    cache.add_argument("--all", action="store_true", help="prune every embedding")
    return parser


def _figures(arguments: argparse.Namespace) -> bool:
    from vlmbook.engine.cluster import check_scheduler
    from vlmbook.workbook.plan import notebooks_dir, plan
    from vlmbook.workbook.results import measured_specs
    from vlmbook.workbook.run import run

    try:
        settings = shlex.split(arguments.set_line) + arguments.set
    except ValueError as error:
        raise InputError("Cannot read SET=, since a quotation mark has no partner. Pair them up.") from error
    only, models = arguments.only.replace(",", " ").split(), split_list(arguments.models)
    output, profile = arguments.output.expanduser(), arguments.profile or arguments.usual_profile
    steps = plan(notebooks_dir(), profile, only, models, settings, known=measured_specs(output))
    environment = {"VLMBOOK_STRICT": "1"} if arguments.strict else {}
    if arguments.scheduler:
        check_scheduler(arguments.scheduler)
        environment["VLMBOOK_SCHEDULER"] = arguments.scheduler
        if not any(step.measures for step in steps):
            print("Warning: The scheduler has no effect, since none of these notebooks measures.", file=sys.stderr)
    return not run(steps, output, environment, _as_typed(arguments), force=arguments.force)


def _as_typed(arguments: argparse.Namespace) -> str:
    """The command, to quote on the page. The Makefile hands each of its settings over as ARG_<name>."""
    if not arguments.make:
        return shlex.join(["vlmbook", *arguments.words])
    given = {name: os.environ.get(f"ARG_{name}") for name in os.environ.get("ARG_NAMES", "").split()}
    typed = [f"{name}={shlex.quote(value)}" for name, value in given.items() if value]
    return " ".join(["make", arguments.make, *typed])


def _init(arguments: argparse.Namespace) -> None:
    from vlmbook.data.files import bundled, publishing

    target = arguments.folder / "notebooks"
    for source in sorted(path for path in bundled("notebooks").iterdir() if path.suffix in (".ipynb", ".yml")):
        if not (copy := target / source.name).exists():
            with publishing(copy) as draft:
                shutil.copyfile(source, draft)
        elif copy.read_bytes() != source.read_bytes():
            print(f"Kept your {copy}. To renew it, move it and run init again.")
    print(f"The notebooks are in {target}. In {arguments.folder}, run `vlmbook figures`, or `vlmbook report`.")


def _data(arguments: argparse.Namespace) -> bool:
    from vlmbook.data import downloads

    if arguments.action == "download":
        return downloads.download(arguments.datasets)
    return (downloads.verify if arguments.action == "verify" else downloads.show)(arguments.datasets)


def _cache(arguments: argparse.Namespace) -> None:
    from vlmbook.data.files import cache_dir
    from vlmbook.engine import store

    chosen = arguments.model is not None or arguments.days is not None or arguments.all
    if chosen != (arguments.action == "prune"):
        raise InputError("To delete embeddings, write `vlmbook cache prune` with --model NAME, --days N or --all.")
    if chosen:
        print(f"Freed {store.prune(arguments.model, arguments.days):,.1f} MB.")
        return
    print(f"The cache is {cache_dir()}")
    for folder in sorted(filter(Path.is_dir, cache_dir().glob("*"))):
        print(f"  {folder.name:<10} {store.megabytes(folder):>10,.1f} MB")
    partitions = store.partitions().query("holds != 'facts'")
    print(partitions.round(1).to_string(index=False) if len(partitions) else "The embedding store is empty.")
