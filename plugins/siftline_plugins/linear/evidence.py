"""Splits a linear model's score among the features."""

import numpy as np

from siftline.plugin import Doubles, Values
from siftline_plugins.linear.kernels import EMPHASIS, RATIOS, WEIGHTS, Rows, score_row, temper


def evidence(
    weights: Values,
    rows: Rows,
    vote: float,
    dominant: int,
    excess: float,
    row: int,
    label: int,
    over: int,
) -> tuple[float, Doubles]:
    """The log-odds of class `label` over class `over`, and each feature's share of them."""
    classes = weights.shape[1] // 2 + 1
    logits, scales = np.empty((2, classes)), np.empty(len(rows.bounds))
    score_row(weights, rows, row, vote, logits, scales)
    final, contrast = np.empty(classes), np.zeros(classes)
    factor = temper(logits, dominant, excess, final)
    contrast[label], contrast[over] = factor, -factor
    shares = []
    for (start, end), scale in zip(rows.bounds[:, row : row + 2], scales, strict=True):
        found = weights[rows.ids[start:end] % len(weights)].astype(np.float64)
        stressed = rows.values[start:end] * (1 + found[:, EMPHASIS]) * scale
        by_class = found[WEIGHTS] + found[RATIOS] * vote / np.sqrt(max(end - start, 1))
        shares.append(stressed * (by_class @ contrast[1:]))
    return float(final[label] - final[over]), np.concatenate(shares)
