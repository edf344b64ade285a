"""A notebook's outputs, papermill in a loop, and the page of findings.

book: `Workbook`, which a notebook calls, with its `footers`. results: what it leaves on disk, and reads back.
plan: which notebooks a command runs, with the `settings` that were typed. run: the loop. page: `index.html`.
"""
