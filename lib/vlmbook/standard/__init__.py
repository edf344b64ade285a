"""The main table of a CLIP paper: retrieval, linear probes and benchmarks, beside published models."""

from vlmbook.standard.captions import read_captions
from vlmbook.standard.measure import linear_probe, retrieval
from vlmbook.standard.tables import metrics, table

__all__ = ["linear_probe", "metrics", "read_captions", "retrieval", "table"]
