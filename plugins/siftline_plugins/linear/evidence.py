"""Splits a linear model's score among the features."""

import numpy as np

from siftline.plugin import Doubles
from siftline_plugins.linear.kernels import (
    EMPHASIS,
    RATIOS,
    WEIGHTS,
    Rows,
    Rule,
    Tables,
    score_row,
    temper,
)
from siftline_plugins.linear.rehearsal import Plan


def evidence(
    tables: Tables, rule: Rule, rows: Rows, plan: Plan, row: int, label: int, over: int
) -> tuple[float, Doubles]:
    """The log-odds of class `label` over class `over`, and each feature's share of them."""
    logits, scales = np.empty((2, len(tables.documents))), np.empty(len(rows.bounds))
    score_row(tables.weights, rows, row, rule.vote, logits, scales)
    factor = temper(logits, plan.dominant[row], plan.excess[row])
    contrast = np.zeros(len(tables.documents))
    contrast[label], contrast[over] = factor, -factor
    shares = []
    for (start, end), scale in zip(rows.bounds[:, row : row + 2], scales, strict=True):
        found = tables.weights[rows.ids[start:end] % len(tables.weights)].astype(np.float64)
        stressed = rows.values[start:end] * (1 + found[:, EMPHASIS])
        vote = rule.vote / np.sqrt(max(end - start, 1))
        shares.append(scale * stressed * ((found[WEIGHTS] + found[RATIOS] * vote) @ contrast[1:]))
    return float(logits.sum(axis=0) @ contrast), np.concatenate(shares)
