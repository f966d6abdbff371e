"""The scripts that treegen races, each as its users would write it.

    python peers.py PEER TRAIN.csv [TEST.csv]

With TEST.csv it also prints the accuracy there and the number of leaves.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import pandas as pd


def _numbers(frame: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """Ordinal codes, which are the quickest form of a category for scikit-learn."""
    names = like.select_dtypes(exclude="number").columns
    codes = {n: pd.Index(like[n].unique()).get_indexer(frame[n]) for n in names}
    return frame.assign(**codes)


def _fitted(train: str) -> tuple[Any, pd.DataFrame]:
    from sklearn.tree import DecisionTreeClassifier

    frame = pd.read_csv(train)
    labels = frame.pop("class")
    return DecisionTreeClassifier(random_state=0).fit(_numbers(frame, frame), labels), frame


def sklearn(train: str, test: str = "") -> None:
    tree, frame = _fitted(train)
    if test:
        held_out = pd.read_csv(test)
        labels = held_out.pop("class")
        print(tree.score(_numbers(held_out, frame), labels), tree.get_n_leaves())


def sklearn_save(train: str, path: str) -> None:
    tree, frame = _fitted(train)
    Path(path).write_bytes(pickle.dumps((tree, frame.head(10_000))))


def sklearn_predict(path: str, records: str) -> None:
    tree, like = pickle.loads(Path(path).read_bytes())
    frame = pd.read_csv(records)
    frame["predicted"] = tree.predict(_numbers(frame[like.columns], like))
    frame.to_csv(sys.stdout, index=False)


def sklearn_text(train: str) -> None:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.tree import DecisionTreeClassifier

    frame = pd.read_csv(train)
    words = CountVectorizer(binary=True).fit_transform(frame["text"])
    DecisionTreeClassifier(random_state=0).fit(words, frame["class"])


def ydf(train: str, test: str = "") -> None:
    from ydf import CartLearner

    model = CartLearner(label="class").train(pd.read_csv(train), verbose=0)
    if test:
        print(model.evaluate(pd.read_csv(test)).accuracy, (model.num_nodes() + 1) // 2)


def lightgbm(train: str, positive: str, leaves: str) -> None:
    """One tree of so many leaves."""
    import lightgbm

    frame = pd.read_csv(train)
    is_positive = frame.pop("class") == positive
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    options = {"objective": "binary", "num_leaves": int(leaves), "verbose": -1}
    lightgbm.train(options, lightgbm.Dataset(frame, is_positive), num_boost_round=1)


def sklearn_numbers(train: str) -> None:
    from sklearn.tree import DecisionTreeRegressor

    frame = pd.read_csv(train)
    amounts = frame.pop("amount")
    DecisionTreeRegressor(random_state=0).fit(_numbers(frame, frame), amounts)


def ydf_numbers(train: str) -> None:
    from ydf import CartLearner, Task

    CartLearner(label="amount", task=Task.REGRESSION).train(pd.read_csv(train), verbose=0)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
