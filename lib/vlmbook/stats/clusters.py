"""Errors that allow for rows of one cluster, such as one photo or one instruction, being alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vlmbook.errors import InputError

Columns = str | Sequence[str]


class Means(NamedTuple):
    """For each group: its weighted mean, that mean's cluster-robust variance, and its size."""

    mean: np.ndarray
    variance: np.ndarray
    n: np.ndarray
    clusters: np.ndarray
    worst_case_n: np.ndarray  # what the group is worth if the rows of each cluster are all the same
    row_variance: np.ndarray


def cluster_means(values: np.ndarray, clusters: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> Means:
    """`clusters` and `groups` number each row's from 0. A cluster may reach into several groups."""
    width = clusters.max(initial=0) + 1
    part, keys = pd.factorize(groups * width + clusters)  # a part is one cluster's rows in one group
    group = keys // width
    part_total, part_weight = np.bincount(part, values * weights), np.bincount(part, weights)
    weight, count = np.bincount(group, part_weight), np.bincount(group)
    mean = np.bincount(group, part_total) / weight

    share = part_weight / weight[group]
    deviation = part_total / part_weight - mean[group]
    squares = np.bincount(group, (share * deviation) ** 2)
    variance = squares * count / np.where(count > 1, count - 1, np.nan)
    row_variance = np.bincount(groups, weights * (values - mean[groups]) ** 2) / weight
    return Means(mean, variance, np.bincount(groups), count, 1 / np.bincount(group, share**2), row_variance)


def grouped_means(
    rows: pd.DataFrame, value: str, by: Columns, cluster: str | None, weight: str | None
) -> tuple[Means, pd.Index]:
    """`cluster_means` from a table's columns, with the groups in the order in which they first appear."""
    names = [by] if isinstance(by, str) else list(by)
    grouped = rows.groupby(names or np.zeros(len(rows), int), sort=False, dropna=False, observed=True)
    values = rows[value].to_numpy(float)
    weights = np.ones(len(rows)) if weight is None else rows[weight].to_numpy(float)
    clusters = cluster_codes(None if cluster is None else rows[cluster], len(rows))
    if np.isnan(values).any():
        raise InputError(f"Some rows have no {value!r}. Count them, and leave them out first.")
    return cluster_means(values, clusters, grouped.ngroup().to_numpy(int), weights), grouped.size().index


def cluster_codes(clusters: ArrayLike | None, rows: int) -> np.ndarray:
    """Each row's cluster as a number from 0. With no clusters, each row is its own."""
    codes = np.arange(rows) if clusters is None else pd.factorize(np.asarray(clusters))[0]
    if (codes < 0).any():
        raise InputError(f"Row {codes.argmin() + 1} belongs to no cluster. Name each row's image or instruction.")
    return codes


class Sandwich:
    """Bell and McCaffrey's errors for a least-squares fit: CR2 variances, with Satterthwaite's degrees of freedom.

    statsmodels has only CR1, which on 20 clusters calls three times too many slopes significant. Working in an
    orthonormal basis of the design keeps every matrix as small as the number of its columns.
    """

    def __init__(self, design: np.ndarray, residuals: np.ndarray, codes: np.ndarray) -> None:
        basis, self._triangle = np.linalg.qr(design)
        self._scores = _sums(basis * residuals[:, None], codes)
        self._leverages = np.stack([_sums(basis * column[:, None], codes) for column in basis.T], axis=1)
        values, vectors = np.linalg.eigh(self._leverages)
        room = np.where(values < 1 - 1e-9, 1 - values, np.inf)  # a direction that one cluster fits alone has no error
        self._corrections = (vectors / np.sqrt(room)[:, None, :]) @ vectors.swapaxes(1, 2)

    def errors(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standard error and degrees of freedom of each row of `contrasts` times the coefficients.

        Both are NaN for one that rests on a single cluster.
        """
        directions = np.linalg.solve(self._triangle.T, contrasts.T)
        corrected = self._corrections @ directions  # cluster, column, contrast
        variance = (np.einsum("gk,gkc->gc", self._scores, corrected) ** 2).sum(axis=0)

        pulls = self._leverages @ corrected
        own, shared = (corrected * pulls).sum(axis=1), (pulls**2).sum(axis=1)
        trace = (own - shared).sum(axis=0)
        crossed = np.einsum("gkc,glc->ckl", pulls, pulls)
        trace_of_square = (own**2 - 2 * own * shared).sum(axis=0) + (crossed**2).sum(axis=(1, 2))
        witnessed = np.where(trace > 0.999 * (directions**2).sum(axis=0), 1, np.nan)
        return witnessed * np.sqrt(variance), (witnessed * trace) ** 2 / trace_of_square


def _sums(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(codes, column) for column in values.T])
