import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from training.boosting import fit_trees


def test_saved_trees_give_the_chances_of_the_library_that_fitted_them():
    table = np.random.default_rng(0).integers(0, 9, (400, 3)).astype(np.float32)
    labels = table[:, 0] * table[:, 1] > 3 * table[:, 2]
    trees = fit_trees(table, labels, {"a": 0, "b": 1, "c": 2}, max_iter=20)
    expected = HistGradientBoostingClassifier(max_iter=20, random_state=0).fit(table, labels).predict_proba(table)[:, 1]
    rows = [{name: value for name, value in zip("abc", row, strict=True) if value} | {"unknown": 5} for row in table]
    np.testing.assert_allclose(trees.chances(rows), expected, atol=1e-5)
