"""Settings for both halves of `make test`: pytest on tests/, and nbval on notebooks/."""

import os

os.environ["VLMBOOK_OFFLINE"] = "1"
os.environ["VLMBOOK_HEADLESS"] = "1"
for variable in ("VLMBOOK_SCHEDULER", "VLMBOOK_STRICT"):
    os.environ.pop(variable, None)


def pytest_collectstart(collector):
    """nbval compares all text and HTML except stderr, where a first download and other libraries' warnings land."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr", "application/vnd.plotly.v1+json")
