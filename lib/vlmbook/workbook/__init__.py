"""What a notebook writes, and the runner behind `make figures`."""

from vlmbook.workbook.book import Source, Workbook

__all__ = ["Source", "Workbook"]
