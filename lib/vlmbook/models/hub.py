"""Files from the Hugging Face hub. One that is already on this machine is used without asking the network."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from vlmbook.errors import InputError, Unreachable

Result = TypeVar("Result")


def file(repository: str, name: str, revision: str | None = None) -> Path:
    """The path of a repository's file. Its folder is named after the commit."""
    return first_file(repository, [name], revision)


def first_file(repository: str, names: Sequence[str], revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def find() -> Path:
        for name in names:
            if isinstance(path := try_to_load_from_cache(repository, name, revision=revision), str):
                return Path(path)
        for name in names:
            try:
                return Path(hf_hub_download(repository, name, revision=revision))
            except RemoteEntryNotFoundError:
                continue
        raise InputError(f"{repository} has no {' or '.join(names)}. Is it a model of the kind that you meant?")

    return reaching(repository, find)


def reaching(model: str, download: Callable[[], Result]) -> Result:
    """Run a download, and say what to do if it fails."""
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    try:
        return download()
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise InputError(f"The hub has no model {model!r}. Check the name; if it is private, log in.") from error
    except OSError as error:
        reason = str(error).strip().partition("\n")[0]
        raise Unreachable(
            f"The model {model} is not on this machine and could not be downloaded ({reason}). "
            "Check the name and the network, or copy it here and use hf:FOLDER."
        ) from error
