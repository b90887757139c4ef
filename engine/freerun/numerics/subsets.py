"""Subsets of regressors, ranked by their evidence from the roots of V and V0 alone.

The first `fixed` columns are in every subset, and the last `outputs` columns are the outputs.
All subsets are equally likely beforehand.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Mask, Progress
from freerun.numerics.information import log_normaliser

_EXACT_VALUES = 2**22  # subsets times the entries of lambda
_MOST_EXACT = 20
_EXPANSIONS, _SAMPLES = 400, 2000


@dataclass(frozen=True)
class Ranked:
    members: Mask  # (subsets, candidates), the best first
    probabilities: Floats
    inclusion: Floats  # of each candidate
    exact: bool


@dataclass(frozen=True)
class Evidence:
    roots: tuple[Floats, Floats]  # of the posterior and the prior
    degrees: tuple[float, float]
    fixed: int
    outputs: int

    @property
    def candidates(self) -> int:
        return len(self.roots[0]) - self.fixed - self.outputs

    def ranked(self, most: int, progress: Progress) -> Ranked:
        if self.candidates <= _MOST_EXACT and 2**self.candidates * self.outputs**2 <= _EXACT_VALUES:
            return self.by_tree(most, progress)
        return self.by_local_search(most, progress)

    def by_tree(self, most: int, progress: Progress) -> Ranked:
        scores = self._scores([_all_subsets(r, self.outputs, progress) for r in self._free_roots()])
        odds = np.exp(scores - scores.max())
        odds /= odds.sum()
        best = np.argpartition(-scores, min(most, len(scores)) - 1)[:most]
        best = best[np.argsort(-scores[best], kind="stable")]
        bits = np.arange(self.candidates)
        inclusion = np.array([odds.reshape(-1, 2, 2**bit)[:, 1].sum() for bit in bits])
        return Ranked(best[:, None] >> bits & 1 == 1, odds[best], inclusion, exact=True)

    def by_local_search(self, most: int, progress: Progress) -> Ranked:
        """Best-first search from both ends, then Zanella and Roberts' tempered Gibbs sampler."""
        count, roots = self.candidates, self._free_roots()
        # A subset is an integer's bits. Each visit scores it and all its neighbours, itself last.
        visited: dict[int, Floats] = {}

        def members(subset: int) -> Mask:
            packed = np.frombuffer(subset.to_bytes(count // 8 + 1, "little"), np.uint8)
            return np.unpackbits(packed, count=count, bitorder="little").astype(bool)

        def visit(subset: int) -> Floats:
            if subset not in visited:
                progress.report(len(visited) / (len(visited) + 1000), "searching the subsets")
                visited[subset] = self._scores([_neighbours(r, members(subset)) for r in roots])
            return visited[subset]

        for start in (0, 2**count - 1):
            frontier, done = [(0.0, start)], set[int]()
            while frontier and len(done) < _EXPANSIONS + count:
                if (subset := heapq.heappop(frontier)[1]) not in done:
                    done.add(subset)
                    for bit, score in enumerate(visit(subset)[:-1].tolist()):
                        heapq.heappush(frontier, (-score, subset ^ 1 << bit))
        subset = max(visited, key=lambda each: visited[each][-1])
        inclusion, total = np.zeros(count), 0.0
        for draw in np.random.default_rng(0).random(_SAMPLES):
            scores, inside = visit(subset), members(subset)
            odds = np.exp(np.clip(scores[:-1] - scores[-1], -300, 300))
            given_rest = np.where(inside, 1, odds) / (1 + odds)
            rates = np.cumsum((given_rest + 1 / count) * (1 + odds))
            inclusion, total = inclusion + given_rest / rates[-1], total + 1 / rates[-1]
            subset ^= 1 << int(rates.searchsorted(draw * rates[-1]))
        scored = {
            subset ^ 1 << bit: score
            for subset, scores in visited.items()
            for bit, score in enumerate(scores[:-1].tolist())
        } | {subset: float(scores[-1]) for subset, scores in visited.items()}
        best = heapq.nlargest(most, scored, key=scored.__getitem__)
        whole = np.logaddexp.reduce(np.fromiter(scored.values(), float))
        probabilities = np.exp(np.array([scored[subset] for subset in best]) - whole)
        return Ranked(
            np.array([*map(members, best)]), probabilities, inclusion / total, exact=False
        )

    def _free_roots(self) -> list[Floats]:
        return [root[self.fixed :, self.fixed :] for root in self.roots]

    def _scores(self, determinants: list[tuple[Floats, Floats]]) -> Floats:
        posterior, prior = (
            log_normaliser(*pair, degrees, self.outputs)
            for pair, degrees in zip(determinants, self.degrees, strict=True)
        )
        return posterior - prior


def _all_subsets(root: Floats, outputs: int, progress: Progress) -> tuple[Floats, Floats]:
    """ln|Vpp| and ln|lambda| of each subset, whose number has a bit for each candidate.

    Taking a triangle's first column leaves the triangle below its first row. Leaving the column
    out needs one sweep of rotations. Each level of the tree is done at once.
    """
    triangles, logs = np.array(root[:, :, None]), np.zeros(1)
    while len(triangles) > outputs:
        progress.check()
        taken, left = triangles[1:, 1:], triangles[:, 1:].copy()
        for i in range(len(taken)):
            upper, lower = left[i, i:], left[i + 1, i:]
            length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
            cosine, sine = upper[0] / length, lower[0] / length
            upper[:], lower[:] = cosine * upper + sine * lower, cosine * lower - sine * upper
        logs = np.append(logs, logs + np.log(triangles[0, 0] ** 2))
        triangles = np.concatenate([left[:-1], taken], axis=2)
    return logs, np.log(triangles.diagonal() ** 2).sum(axis=1)


def _neighbours(root: Floats, inside: Mask) -> tuple[Floats, Floats]:
    """ln|Vpp| and ln|lambda| with each candidate added or dropped, and last with none."""
    count, size = len(inside), int(inside.sum())
    basis, triangle = np.linalg.qr(np.hstack([root[:, :count][:, inside], root[:, count:]]))
    logs = np.log(triangle.diagonal() ** 2)
    regressors, noise = np.ones(count + 1), np.ones(count + 1)
    others = root[:, :count][:, ~inside]
    shares = basis.T @ others
    unexplained = ((others - basis @ shares) ** 2).sum(axis=0)
    new = unexplained + (shares[size:] ** 2).sum(axis=0)
    regressors[:-1][~inside], noise[:-1][~inside] = new, unexplained / new
    squares = np.linalg.inv(triangle)[:size] ** 2
    own = squares[:, :size].sum(axis=1)
    regressors[:-1][inside], noise[:-1][inside] = own, squares.sum(axis=1) / own
    return logs[:size].sum() + np.log(regressors), logs[size:].sum() + np.log(noise + 1e-300)
