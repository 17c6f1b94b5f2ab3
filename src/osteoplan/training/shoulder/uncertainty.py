"""Calibrate the shoulder's 90% bounds on cases whose errors are known."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import nnls

from osteoplan.errors import InputError
from osteoplan.shoulder.uncertainty import BOUNDED, TERMS, ErrorModel, ErrorSources

MIN_CASES = 10
MIN_ARISEN = 5  # a source of error that arose in fewer cases would be blamed for their noise
COVERED = 0.93  # for 90% of strangers: the networks err less on the bones that they learned from
# They remember those bones' rims too, so osteophytes hide more of a stranger's: this many times.
STRANGERS = np.where(np.arange(TERMS) == 3, 2.5, 1)
# Every bound keeps a floor and grows with slice thickness, whatever a small sample suggests.
LEAST_SHARES = np.pad([0.1, 0.15], (0, TERMS - 2))
# The last three terms arise too seldom to be fitted alone. Their least weights are the squares of
# errors seen on real scans: with the rim out of view, under contrast, and with a missed fracture.
RARE = {"center_mm": (0.25, 0.1, 1.0)} | dict.fromkeys(BOUNDED[1:], (9.0, 1.0, 25.0))


def calibrate(cases: Sequence[tuple[ErrorSources, Mapping[str, float]]]) -> ErrorModel:
    """Fit each error's variance to its sources, then scale it to cover its share of them."""
    weights = {}
    for name in BOUNDED:
        known = [
            (sources.terms(), errors[name] ** 2) for sources, errors in cases if name in errors
        ]
        if len(known) < MIN_CASES:
            raise InputError(
                f"Only {len(known)} scans gave {name}; {MIN_CASES} are needed. Raise --count."
            )
        terms, squares = (np.array(column) for column in zip(*known, strict=True))
        terms[:, (terms >= 0.01).sum(axis=0) < MIN_ARISEN] = 0
        least = LEAST_SHARES * squares.mean() / np.maximum(terms.mean(axis=0), 1e-9)
        fitted, variance = least, np.full(len(squares), squares.mean())
        for _ in range(5):  # a squared error scatters in proportion to its variance
            rest = (np.minimum(squares, 9 * variance) - terms @ least) / variance
            fitted = least + nnls(terms / variance[:, None], rest)[0]
            variance = terms @ fitted
        level = min(COVERED * (len(squares) + 1) / len(squares), 1)
        floors = np.pad(RARE[name], (TERMS - 3, 0))
        for _ in range(5):  # the floors cover some errors by themselves
            fitted *= np.quantile(squares / (terms @ np.maximum(fitted, floors)), level)
        weights[name] = tuple(np.maximum(STRANGERS * fitted, floors).round(5).tolist())
    return ErrorModel.model_validate(weights)
