"""Files in and out: manifests, downloads, users' tables and images, and the tables that vlmbook writes."""

# The names that are not in `__all__` are for the rest of the library.
# ruff: noqa: F401
from vlmbook.data.cells import MAX_CAPTION_CHARS, as_list, clean_name, header_of, names, numbers, plain_name, texts
from vlmbook.data.downloads import fetch, fetch_all, locate
from vlmbook.data.files import cache_dir, file_hash, publishing, unpack
from vlmbook.data.images import list_images, open_image, unreadable_images
from vlmbook.data.manifests import datasets, manifest
from vlmbook.data.results import load_table, origin, record, recorded, save_table
from vlmbook.data.tables import is_table, missing_columns, read_json, read_table

__all__ = ["as_list", "list_images", "load_table", "save_table"]
