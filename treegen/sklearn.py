"""treegen as a scikit-learn classifier. It needs the `sklearn` extra."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from treegen import api
from treegen.data.names import unused_name
from treegen.data.records import read_records
from treegen.errors import DataError
from treegen.learner.routing import answering_leaves
from treegen.model.model import class_shares
from treegen.model.numbers import BLANKS
from treegen.model.recipe import ReadOptions

Array = NDArray[Any]


class TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A treegen learner. The parameters are those of `treegen.learn`.

    An array holds numbers, named x0, x1 and so on. A pandas or polars frame may also hold
    categories and texts. After `fit`, `model_` is a `treegen.Model`, ready for `treegen.emit`;
    its labels are `classes_` as strings.
    """

    def __init__(
        self,
        algorithm: str = "compact",
        *,
        criterion: str | None = None,
        confidence: float | None = None,
        min_cases: float | None = None,
        prune: bool | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        cascade: bool = False,
        categorical: tuple[str, ...] = (),
        text: tuple[str, ...] = (),
        threads: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.criterion = criterion
        self.confidence = confidence
        self.min_cases = min_cases
        self.prune = prune
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.class_weight = class_weight
        self.cascade = cascade
        self.categorical = categorical
        self.text = text
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TreeClassifier":
        table = self._table(X, reset=True)
        label = unused_name(str(getattr(y, "name", None) or "label"), table.column_names)
        weight = unused_name("weight", [*table.column_names, label])
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != y.shape or len(table) != len(y):
            raise DataError("X, y and sample_weight must each have one entry for every case.")
        if not weights.any():
            raise DataError("Every sample weight is zero.")
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = pa.DictionaryArray.from_arrays(codes, self._class_names(), ordered=True)
        table = table.append_column(label, labels).append_column(weight, pa.array(weights))
        options = self.get_params() | {"weight": weight, "keep_case": True}
        if isinstance(self.class_weight, Mapping):
            # A fold of cross-validation may lack some of the classes that are named.
            named = zip(self._class_names(), self.classes_)
            options["class_weight"] = {name: self.class_weight.get(c, 1) for name, c in named}
        if not hasattr(X, "columns"):
            options["numeric"] = set(table.column_names[:-2]) - {*self.categorical, *self.text}
        self.model_ = api.learn(table, label, **options)
        return self

    def predict(self, X: Any) -> Array:
        codes = self._answers(X)[0]
        labels: Array = self.classes_[codes]
        return labels

    def predict_proba(self, X: Any) -> Array:
        """The smoothed class shares of each record's rule."""
        return self._answers(X)[1]

    def _class_names(self) -> list[str]:
        return [str(label).strip(BLANKS) for label in self.classes_]

    def _table(self, X: Any, reset: bool) -> Any:
        if not hasattr(X, "columns"):
            X = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            table = pa.table(list(X.T), names=[""] * X.shape[1])
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
            is_pandas = hasattr(X, "iloc")
            table = pa.Table.from_pandas(X, preserve_index=False) if is_pandas else pa.table(X)
        numbered = [f"x{index}" for index in range(table.num_columns)]
        return table.rename_columns(list(getattr(self, "feature_names_in_", numbered)))

    def _answers(self, X: Any) -> tuple[Array, Array]:
        """Each record's position in `classes_`, and its shares."""
        check_is_fitted(self)
        model = self.model_
        places = {name: place for place, name in enumerate(self._class_names())}
        known = np.array([places[name] for name in model.classes])
        (batch,) = read_records(self._table(X, reset=False), model.tested_features, ReadOptions())
        codes, shares = np.empty(len(batch), int), np.zeros((len(batch), len(places)))
        for tree, position, rows in answering_leaves(model, batch.columns, len(batch)):
            leaf = model.trees[tree][position]
            codes[rows] = places[leaf.label or ""]
            shares[np.ix_(rows, known)] = list(class_shares(leaf.tally, model.classes).values())
        # Where shares tie, scikit-learn expects the predicted class to have the greatest.
        shares[np.arange(len(batch)), codes] += 1e-12
        return codes, shares
