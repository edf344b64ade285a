"""Files from the Hugging Face hub. A commit's file that is on this machine is used without asking the network.

A branch can move, so the hub is asked where it stands.
"""

import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from vlmbook.data.downloads import CONNECT_SECONDS
from vlmbook.errors import InputError, Unreachable

Result = TypeVar("Result")


def file(repository: str, name: str, revision: str | None = None) -> Path:
    """The path of a repository's file. Its folder is named after the commit."""
    return first_file(repository, [name], revision)


def first_file(repository: str, names: Sequence[str], revision: str | None = None) -> Path:
    """The first of these files that the repository has."""
    revision = revision or "main"
    cached = reaching(repository, lambda: _cached(repository, names, revision))
    if re.fullmatch(r"[0-9a-f]{40}", revision):
        return cached or reaching(repository, lambda: _download(repository, names, revision))
    if cached and not _answers(repository, revision, cached.name):
        logging.getLogger("vlmbook").warning(
            f"The hub did not say where {repository}@{revision} stands, so the copy on this machine is used "
            f"(commit {cached.parent.name[:10]}). A later push is not in it."
        )
        path = cached
    else:
        path = reaching(repository, lambda: _download(repository, names, revision))
    return path


def _answers(repository: str, branch: str, name: str) -> bool:
    """Whether the hub can be asked about a file. One that it says is absent counts."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HTTPError, RemoteEntryNotFoundError

    url = hf_hub_url(repository, name, revision=branch)
    try:
        return bool(get_hf_file_metadata(url, timeout=CONNECT_SECONDS).commit_hash)
    except (OSError, HTTPError) as error:
        return isinstance(error, RemoteEntryNotFoundError)


def _cached(repository: str, names: Sequence[str], revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = (try_to_load_from_cache(repository, name, revision=revision) for name in names)
    return next((Path(path) for path in paths if isinstance(path, str)), None)


def _download(repository: str, names: Sequence[str], revision: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    for name in names:
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except RemoteEntryNotFoundError:
            continue
        except LocalEntryNotFoundError as error:
            # A mirror of the hub answers with a bare status, which does not tell an absent file from an absent model.
            answer = getattr(error.__cause__, "response", None)
            if name == names[-1] or getattr(answer, "status_code", None) != 404:
                raise
    raise InputError(f"{repository} has no {' or '.join(names)}. Is it a model of the kind that you meant?")


def reaching(model: str, download: Callable[[], Result]) -> Result:
    """Run a download, and say what to do if it fails."""
    # The hub's own HTTPError: which HTTP client it comes from differs between the hub's releases.
    from huggingface_hub.errors import HFValidationError, HTTPError, RepositoryNotFoundError, RevisionNotFoundError

    try:
        return download()
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise InputError(f"The hub has no model {model!r}. Check the name; if it is private, log in.") from error
    except RevisionNotFoundError as error:
        raise InputError(f"{model} has no such branch, tag or commit. Check what follows the @.") from error
    except (OSError, HTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise Unreachable(
            f"The model {model} is not on this machine and could not be downloaded ({reason}). "
            "Check the name and the network, or copy it here and use hf:FOLDER."
        ) from error
