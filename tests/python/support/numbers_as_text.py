"""The estimators, behind a step that spells a matrix of numbers as texts."""

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from tightfit import TextClassifier, TextRegressor

# Each is one token. A column's number is one of them, by its place between the least and the most in training.
LETTERS = np.array(list("abcdefghijkl"))
NOT_FOR_TEXT = {
    "check_sample_weight_equivalence_on_dense_data": "repeating a row changes the batches, as for SGDClassifier",
    "check_methods_subset_invariance": "it allows 1e-7, which is less than f32's rounding in another batch",
    "check_methods_sample_order_invariance": "it allows 1e-7, and an f32 matmul rounds a row by its place in the batch",
}


class NumbersAsText:
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = False
        tags.input_tags.two_d_array = True
        return tags

    def fit(self, X, y, sample_weight=None):
        X = validate_data(self, X)
        self._range = X.min(axis=0), np.ptp(X, axis=0) + 1e-9
        return super().fit(self._spelled(X), y, sample_weight)

    def _predicted(self, X, output):
        check_is_fitted(self, "run_")
        return super()._predicted(self._spelled(validate_data(self, X, reset=False)), output)

    def _spelled(self, X):
        least, width = self._range
        places = np.clip((X - least) / width * len(LETTERS), 0, len(LETTERS) - 1).astype(int)
        return [" ".join(row) for row in LETTERS[places]]


class NumberClassifier(NumbersAsText, TextClassifier):
    pass


class NumberRegressor(NumbersAsText, TextRegressor):
    pass
