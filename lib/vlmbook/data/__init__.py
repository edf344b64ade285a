"""Files in and out: manifests, downloads, users' tables and images, and the tables that vlmbook writes."""

from vlmbook.data import limits
from vlmbook.data.archives import locate, unpack
from vlmbook.data.downloads import fetch, fetch_all
from vlmbook.data.files import cache_dir, file_hash, publishing
from vlmbook.data.images import list_images, open_image, unreadable_images
from vlmbook.data.manifests import Manifest, datasets, manifest
from vlmbook.data.results import load_table, origin, record, recorded, save_table
from vlmbook.data.tables import numbers, read_json, read_table, texts

__all__ = [
    "Manifest",
    "cache_dir",
    "datasets",
    "fetch",
    "fetch_all",
    "file_hash",
    "limits",
    "list_images",
    "load_table",
    "locate",
    "manifest",
    "numbers",
    "open_image",
    "origin",
    "publishing",
    "read_json",
    "read_table",
    "record",
    "recorded",
    "save_table",
    "texts",
    "unpack",
    "unreadable_images",
]
