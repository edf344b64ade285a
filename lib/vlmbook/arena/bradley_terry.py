"""Bradley-Terry by Newton's method, for a thousand bootstrap samples at once.

Battles between the same two models collapse into one cell. A bootstrap sample gives each instruction a random weight,
so one sparse product turns a batch of samples into the cells' wins and losses, and no battle is visited in a fit.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from vlmbook.arena.battles import Outcomes, chunks

BATCH_VALUES = 4_000_000  # the most numbers in any one array of a batch
TOLERANCE = 1e-5  # in log-odds, which is 0.002 Elo points
MANY_BATTLES = 2_000_000  # past this, an arena in which most pairs meet on most instructions is counted in a grid
RIDGE = 1e-2  # keeps a covariate's coefficient finite where it alone explains every battle


class BradleyTerry:
    """log-odds(a beats b) = strength[a] - strength[b] + coefficients . covariates, with strengths that sum to zero.

    Parameters are the strengths, then a coefficient for each column of `covariates`. `unit` numbers each battle's
    instruction, with -1 for a battle that is independent of all others.
    """

    def __init__(self, o: Outcomes, unit: np.ndarray, covariates: np.ndarray | None = None) -> None:
        n, x = len(o.models), np.zeros((len(unit), 0)) if covariates is None else covariates
        is_full = len(unit) > max(MANY_BATTLES, n * n * (int(unit.max()) + 1) / 16) and unit.min() >= 0
        first, second, x = self._count_in_a_grid(o, unit) if is_full and not x.size else self._count(o, unit, x)
        self._design = design(first, second, x, n).astype(np.float32)
        self._transposed = self._design.T.tocsr()
        self._penalty = np.diag(np.r_[np.zeros(n), np.full(x.shape[1], RIDGE)])
        self._penalty[:n, :n] = 1 / n  # holds the sum of the strengths at zero, and changes no difference

        wins, games = self._totals(self._unit_sizes[:, None])
        self._inverse_hessian = self._inverse(games.astype(float) / 4)
        fitted = self._newton(np.zeros((len(self._penalty), 1)), wins, games)
        p = expit(self._design @ fitted)
        self.parameters, self._inverse_hessian = fitted[:, 0], self._inverse(games * p * (1 - p))
        self.covariance = self._inverse_hessian.copy()  # as it would be if all battles were independent
        self.covariance[:n, :n] -= 1 / n

    def _count(self, o: Outcomes, unit: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fill `_results`, each cell's wins and then its losses on each unit. Returns what each cell is."""
        n, flip = len(o.models), o.a > o.b
        score, x = np.where(flip, 1 - o.score, o.score).astype(float), np.where(flip[:, None], -x, x)
        pair = np.minimum(o.a, o.b).astype(int) * n + np.maximum(o.a, o.b)
        cell, example = _groups(pair, *x.T)
        merged, self._unit_sizes = _merge_lone_battles(unit.astype(int), cell, score, o.weight)
        self._given_unit, self._unit = unit, merged
        share = o.weight / self._unit_sizes[merged]
        places = np.r_[cell, cell + len(example)], np.r_[merged, merged]
        self._results = sparse.csr_array((np.r_[share * score, share * (1 - score)], places))
        self._results.eliminate_zeros()
        return pair[example] // n, pair[example] % n, x[example]

    def _count_in_a_grid(self, o: Outcomes, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `_count`, in a dense matrix and with no long temporary array."""
        n, units = len(o.models), int(unit.max()) + 1
        first, second = np.triu_indices(n, 1)
        start = np.zeros((n, n), int)  # of the row that holds one model's wins over another
        start[np.r_[first, second], np.r_[second, first]] = np.arange(2 * len(first)) * units
        self._results = np.zeros((2 * len(first), units), np.float32)
        for part in chunks(len(unit)):
            a, b, weight, score = o.a[part], o.b[part], o.weight[part].astype(np.float32), o.score[part]
            np.add.at(self._results.ravel(), start[a, b] + unit[part], weight * score)
            np.add.at(self._results.ravel(), start[b, a] + unit[part], weight - weight * score)
        self._unit_sizes, self._given_unit, self._unit = np.ones(units), np.arange(units), np.arange(units)
        return first, second, np.zeros((len(first), 0))

    def _totals(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's wins and its games, for each column of weights on the units."""
        wins, losses = np.split(self._results @ weights.astype(self._results.dtype, copy=False), 2)
        return wins, wins + losses

    def bootstrap(self, samples: int, rng: np.random.Generator) -> np.ndarray:
        """Parameters refitted under Rubin's Bayesian bootstrap of the units: a row for each sample.

        Its weights are never zero, so no sample loses a model or splits the arena.
        """
        self._results, sizes = self._results.astype(np.float32, copy=False), self._unit_sizes
        batch = int(np.clip(BATCH_VALUES // max(self._results.shape[0], len(sizes) // 8), 1, 64))
        merged, fits = np.flatnonzero(sizes > 1), []
        for start in range(0, samples, batch):
            width = min(batch, samples - start)
            weights = rng.standard_exponential((len(sizes), width), np.float32)
            weights[merged] = rng.standard_gamma(sizes[merged, None], (len(merged), width), np.float32)
            fits.append(self._refit(*self._totals(weights + np.float32(1e-6))).T)
        return np.concatenate(fits)

    def refit(self, weights: np.ndarray) -> np.ndarray:
        """Parameters under the caller's weights, a row for each sample and a column for each number in `unit`.

        A unit past the last column has weight 1.
        """
        _, example = _groups(self._given_unit)
        members = sparse.csr_array((np.ones(len(example)), (self._unit[example], self._given_unit[example])))
        padded = np.ones((members.shape[1], len(weights)))
        padded[: weights.shape[1]] = weights.T[: len(padded)]
        return self._refit(*self._totals(members @ padded)).T

    def _refit(self, wins: np.ndarray, games: np.ndarray) -> np.ndarray:
        """Step with the whole data's Hessian for as long as that converges quickly, as it does with many battles."""
        theta, last = np.repeat(self.parameters[:, None], wins.shape[1], axis=1), 4.0
        while last > TOLERANCE:
            p = 1 / (1 + np.exp(-(self._design @ theta.astype(wins.dtype))))  # several times quicker than `expit`
            step = self._inverse_hessian @ self._gradient(theta, p, wins, games)
            if np.abs(step).max() > last / 2:
                return self._newton(theta, wins, games)
            theta, last = theta + step, np.abs(step).max()
        return theta

    def _newton(self, theta: np.ndarray, wins: np.ndarray, games: np.ndarray) -> np.ndarray:
        moving = np.arange(theta.shape[1])
        for _ in range(500):
            p = expit(self._design @ theta[:, moving])
            gradient = self._gradient(theta[:, moving], p, wins[:, moving], games[:, moving])
            step = self._solve(games[:, moving] * p * (1 - p), gradient)
            reach = np.abs(self._design @ step).max(axis=0) + 1e-12
            theta[:, moving] += step * np.log1p(reach) / reach  # damped, so that it cannot overshoot
            if not len(moving := moving[reach > TOLERANCE**0.5]):  # the error left is about the step squared
                return theta
        raise ArithmeticError("The Bradley-Terry fit did not converge.")

    def _solve(self, curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Newton's step by conjugate gradients, so that no sample needs a matrix of its own."""
        step, residual = np.zeros_like(gradient), gradient
        direction = self._inverse_hessian @ residual
        error = first_error = (residual * direction).sum(axis=0)
        while (error > 1e-4 * first_error + 1e-20).any():
            pushed = self._transposed @ (curvature * (self._design @ direction)) + self._penalty @ direction
            length = error / ((direction * pushed).sum(axis=0) + 1e-300)
            step, residual = step + length * direction, residual - length * pushed
            guess = self._inverse_hessian @ residual
            error, last_error = (residual * guess).sum(axis=0), error
            direction = guess + error / (last_error + 1e-300) * direction
        return step

    def _gradient(self, theta: np.ndarray, p: np.ndarray, wins: np.ndarray, games: np.ndarray) -> np.ndarray:
        return self._transposed @ (wins - games * p) - self._penalty @ theta

    def _inverse(self, curvature: np.ndarray) -> np.ndarray:
        return np.linalg.inv((self._transposed @ self._design.multiply(curvature)).toarray() + self._penalty)


def design(a: np.ndarray, b: np.ndarray, covariates: np.ndarray, models: int) -> sparse.csr_array:
    """The matrix that turns parameters into each battle's log-odds."""
    each = sparse.eye_array(models, format="csr")
    return sparse.hstack([each[a] - each[b], sparse.csr_array(covariates)], format="csr")


def _groups(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number among the sorted distinct rows, and the position of one example of each."""
    group = pd.factorize(keys[0], sort=True)[0]
    for key in keys[1:]:
        codes, distinct = pd.factorize(key, sort=True)
        group = pd.factorize(group * len(distinct) + codes, sort=True)[0]
    example = np.empty(group.max(initial=-1) + 1, int)
    example[group] = np.arange(len(group))
    return group, example


def _merge_lone_battles(unit: np.ndarray, *result: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Units numbered afresh, and their sizes. Alike battles that stand alone share one, as their weights just add."""
    alone = (unit < 0) | (np.bincount(unit + 1)[unit + 1] == 1)
    shared, examples = _groups(unit[~alone])
    merged, _ = _groups(*(key[alone] for key in result))
    unit = np.empty_like(unit)
    unit[~alone], unit[alone] = shared, merged + len(examples)
    return unit, np.r_[np.ones(len(examples)), np.bincount(merged)]
