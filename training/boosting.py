"""Fits boosted trees to rows of named signs."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from routing.trees import Trees

RAREST_SIGN = 0.012  # the share of rows that have it; a rarer one would only be learnt by heart


def columns_of(rows: Sequence[Mapping[str, float]]) -> dict[str, int]:
    counts = Counter(name for row in rows for name, value in row.items() if value)
    names = sorted(name for name, count in counts.items() if count >= RAREST_SIGN * len(rows) or "says" not in name)
    return {name: number for number, name in enumerate(names)}


def fit_trees(
    table: np.ndarray, labels: np.ndarray, columns: Mapping[str, int], rising: Sequence[str] = (), **settings: float
) -> Trees:
    """The chance never falls as a sign in `rising` grows."""
    directions = [int(name in rising) for name in columns]
    fitted = HistGradientBoostingClassifier(
        early_stopping=False, random_state=0, monotonic_cst=directions, max_bins=63, **settings
    )
    fitted.fit(table, labels)
    trees = [predictor.nodes for [predictor] in fitted._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes, offsets = np.concatenate(trees), np.repeat(roots, list(map(len, trees)))
    children = np.stack([nodes["left"] + offsets, nodes["right"] + offsets], axis=1)
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
    values = nodes["value"] + fitted._baseline_prediction.item() / len(trees)
    return Trees(
        np.array(list(columns)),
        roots.astype(np.int32),
        nodes["feature_idx"].astype(np.int32),
        nodes["num_threshold"].astype(np.float32),
        children.astype(np.int32),
        values.astype(np.float32),
    )
