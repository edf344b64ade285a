"""Progress bars that suit where they run: widgets in JupyterLab, text in a terminal, none in a log."""

import os
import sys
from collections.abc import Iterable
from typing import Any


def headless() -> bool:
    """Whether the notebook is run by a program, such as papermill or nbval, with nobody at its controls."""
    return os.environ.get("VLMBOOK_HEADLESS", "0") not in ("", "0")


def progress(items: Iterable[Any] | None = None, **options: Any) -> Any:
    """A tqdm bar, drawn once the work has taken two seconds."""
    if headless():
        from tqdm import tqdm

        watched = bool(os.environ.get("VLMBOOK_PROGRESS"))
        options = {"mininterval": 2, "ncols": 90} | options
    else:
        from tqdm.auto import tqdm  # type: ignore[assignment]

        watched = "ipykernel" in sys.modules or sys.stderr.isatty()
    return tqdm(items, disable=not watched, delay=2, leave=False, **options)
