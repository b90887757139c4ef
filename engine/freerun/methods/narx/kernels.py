"""A kernel regressor as the NARX map, on top of a linear model that carries it past the data."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats, Integers, Progress
from freerun.methods.base import Criteria, Fit
from freerun.methods.kernel.regressors import GaussianProcess, Local, Regressor
from freerun.methods.kernel.sample import Sample
from freerun.methods.narx.assembly import lagged_model, resolved_limits
from freerun.methods.narx.details import Contenders
from freerun.methods.narx.families import Families, Family
from freerun.methods.narx.judging import Score, held_out
from freerun.methods.narx.names import names_of
from freerun.methods.narx.options import NARXOptions
from freerun.methods.narx.record import FOLDS, Record
from freerun.methods.narx.search import modes
from freerun.models.kernel_map import KernelMap
from freerun.models.kernel_narx import KernelNARXModel
from freerun.numerics.dense import Dense
from freerun.numerics.kernel_run import run_kernels
from freerun.numerics.least_squares import factorise

# A free run visits every centre at every sample, which is what limits their number.
_REGRESSORS: dict[str, tuple[Regressor, int]] = {
    "gaussian-process": (GaussianProcess(centres=400), 20_000),
    "local-linear": (Local(linear=True), 2000),
    "nadaraya-watson": (Local(), 2000),
}
_LAGS = (1, 2, 3, 4, 6)
_USUAL_SLOPE = 2.0
_HELD_OUT = (1, 4)  # together, so that each set of lags is tuned only once


@dataclass(frozen=True)
class _Maps:
    record: Record
    columns: Integers
    slopes: Floats
    maps: tuple[KernelMap, ...]

    def errors(self, table: Floats) -> Floats:
        """One step ahead, as (outputs, rows)."""
        x, y = np.hsplit(table, [len(self.columns)])
        return np.asarray(y.T - self.slopes @ x.T - [each.predict(x) for each in self.maps])

    def score(self, fed_back: bool, predicting: bool) -> Score:
        record = self.record
        if predicting:
            tables = [_table(record, self.columns, [fold], 2000) for fold in _HELD_OUT]
            squares = np.array([(self.errors(table) ** 2).sum(axis=1) for table in tables])
            return Score.of_folds(squares.T, sum(map(len, tables)))
        maps, ones = tuple(each.arrays for each in self.maps), np.ones(len(record.signals))
        arrays = self.columns, self.slopes, maps, ones, record.bounds(fed_back)
        runs = held_out(record, lambda _, *run: run_kernels(*arrays, *run), _HELD_OUT)
        return Score.of_runs(record, runs, _HELD_OUT)


def kernel_fit(families: Families, predicting: bool, progress: Progress) -> Fit:
    options, record = families.options, families.record
    tried = _search(families, predicting, progress)
    best = min((score for *_, score in tried), key=lambda score: score.error)
    tied = [each for each in tried if each[2].ties_with(best, 1.0)] or tried
    family, fed_back, score = min(tied, key=lambda each: (each[0].lags, each[2].error))
    progress.report(0.8, "fitting all the data")
    variables = _variables(families, family)
    found = _fitted(options, record, variables, list(range(FOLDS)), progress)
    errors = found.errors(_table(record, found.columns, list(range(FOLDS)), 5000))
    units = record.spread[record.inputs :, None] / record.spread[found.columns[:, 0]]
    arrays = {"slopes": found.slopes * units, "maps": found.maps, "spread": record.spread}
    model = lagged_model(KernelNARXModel, record, fed_back, errors, regressors=variables, **arrays)
    names = names_of([(tuple((v,) for v in variables),) * len(errors)], record.data)
    na, nb = families.orders(family)
    contenders = Contenders(
        by_free_run=not predicting,
        sizes=np.array([len(_variables(families, each[0])) for each in tried], float),
        degrees=(0,) * len(tried),
        refined=(False,) * len(tried),
        errors=np.sqrt([each[2].error for each in tried]),
        chosen_size=len(variables),
        chosen_error=np.sqrt(score.error),
    )
    # Of a Gaussian process, the count is that of its slopes and settings; it has no fixed size.
    counts = [min(2 * len(variables) + 2, len(record.rows) - 1)] * len(errors)
    return Fit(
        model=model,
        method=options.replace(na=na, nb=nb, nk=family.delays or None, **resolved_limits(model)),
        label=f"Kernel NARX {na}/{nb}",
        names=names,
        values=model.slopes.ravel(),
        arrays=("slopes",) * len(names),
        places=tuple(range(len(names))),
        covariance=None,
        criteria=Criteria.of(
            model.noise_variance.tolist(), [len(record.rows)] * len(errors), counts
        ),
        details=(contenders,),
    )


def _search(
    families: Families, predicting: bool, progress: Progress
) -> list[tuple[Family, bool, Score]]:
    """The delays, and then more lags until two steps in a row gain nothing."""
    options, record = families.options, families.record
    fitted = [fold for fold in range(FOLDS) if fold not in _HELD_OUT]
    tried: list[tuple[Family, bool, Score]] = []

    def leader_after(family: Family) -> Family:
        variables = _variables(families, family)
        if all(variables != _variables(families, each[0]) for each in tried):
            progress.report(0.8 * len(tried) / (len(tried) + 3), f"{len(variables)} regressors")
            maps = _fitted(options, record, variables, fitted, progress)
            tried.extend((family, f, maps.score(f, predicting)) for f in modes(options, record))
        return min(tried, key=lambda each: each[2].error)[0]

    ladder, delays = [lags for lags in _LAGS if lags <= families.most_lags], families.delays
    if (earliest := families.earliest) is not None:
        # The estimate of a delay sees only the linear part of the response.
        for each in (delays, tuple(max(delay - 1, earliest) for delay in delays)):
            delays = leader_after(Family(ladder[:2][-1], 0, 1, each)).delays
    for step, lags in enumerate(ladder):
        if step - ladder.index(leader_after(Family(lags, 0, 1, delays)).lags) >= 2:
            break
    return tried


def _variables(families: Families, family: Family) -> list[tuple[int, int]]:
    return replace(families, earliest=None).variables(family)


def _table(record: Record, columns: Integers, folds: list[int], most: int) -> Floats:
    """The regressors and the outputs, on up to `most` rows spread over these folds."""
    parts = [record.regressors(columns, record.folds[fold]) for fold in folds]
    table = np.vstack([block for part in parts for block in part.blocks()])
    return np.take(table, np.linspace(0, len(table) - 1, min(most, len(table)), dtype=int), 0)


def _plane(x: Floats, target: Floats) -> Floats:
    """With a weak prior, or the lags of a smooth input would take huge opposing slopes."""
    rows = Dense(np.column_stack([x, np.ones(len(x)), target]))
    plain = factorise([rows])
    noise = np.sqrt(max(plain.loss - plain.reducible, 0) / len(x))
    prior = Dense(np.eye(x.shape[1], x.shape[1] + 2) * noise / _USUAL_SLOPE)
    return factorise([rows, prior]).solution()[:-1]


def _fitted(
    options: NARXOptions,
    record: Record,
    variables: list[tuple[int, int]],
    folds: list[int],
    progress: Progress,
) -> _Maps:
    (regressor, most), columns = _REGRESSORS[options.mapping], np.array(variables, np.int64)
    x, y = np.hsplit(_table(record, columns, folds, most), [len(columns)])
    slopes, maps = [], []
    for target in y.T:
        slopes.append(_plane(x, target))
        left = target - x @ slopes[-1]
        size = float(left.std()) + 1e-12
        found = regressor.fit(Sample.in_time(x.copy(), left / size), progress.silent())
        maps.append(found.replace(values=found.values * size, level=found.level * size))
    return _Maps(record, columns, np.array(slopes), tuple(maps))
