"""Files from the Hugging Face hub. A commit's file that is on this machine is used without asking the network.

A branch can move, so the hub is asked where it stands.
"""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from vlmbook.data import provenance
from vlmbook.data.downloads import CONNECT_SECONDS
from vlmbook.errors import InputError, Unreachable

Result = TypeVar("Result")

_CONFIGS = ("config.json", "open_clip_config.json", "adapter_config.json")


def file(repository: str, name: str, revision: str | None = None) -> Path:
    """The path of a repository's file. Its folder is named after the commit."""
    return first_file(repository, [name], revision)


def first_file(repository: str, names: Sequence[str], revision: str | None = None) -> Path:
    """The first of these files that the repository has."""
    revision = revision or "main"
    cached = reaching(repository, lambda: _cached(repository, names, revision))
    if re.fullmatch(r"[0-9a-f]{40}", revision):
        return cached or reaching(repository, lambda: _download(repository, names, revision))
    if cached and _tip(repository, revision, cached.name) is None:
        logging.getLogger("vlmbook").warning(
            f"The hub did not say where {repository}@{revision} stands, so the copy on this machine is used "
            f"(commit {cached.parent.name[:10]}). A later push is not in it."
        )
        path = cached
    else:
        path = reaching(repository, lambda: _download(repository, names, revision))
    provenance.note_branch(repository, revision, path.parent.name)
    return path


def commit(repository: str, branch: str = "main") -> str:
    """Where a branch or tag stands now or, if the hub does not say, where it stood when it was last downloaded."""
    from huggingface_hub import constants
    from huggingface_hub.file_download import repo_folder_name

    known = _cached(repository, _CONFIGS, branch)
    if tip := _tip(repository, branch, known.name if known else _CONFIGS[0]):
        return tip
    last_seen = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"), "refs", branch)
    if not last_seen.is_file():
        raise Unreachable(f"The hub did not say where {repository}@{branch} stands. Check the name and the network.")
    return last_seen.read_text(encoding="utf-8").strip()


def _tip(repository: str, branch: str, name: str) -> str | None:
    """The hub names the commit in its answer about any file, and a mirror in its answer about one that exists."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HTTPError, RemoteEntryNotFoundError

    url = hf_hub_url(repository, name, revision=branch)
    with suppress(OSError, HTTPError):
        try:
            return get_hf_file_metadata(url, timeout=CONNECT_SECONDS).commit_hash
        except RemoteEntryNotFoundError as error:
            return error.response.headers.get("X-Repo-Commit")
    return None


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
