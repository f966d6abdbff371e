"""The features that columns of dates and times give: which to offer, and their values."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from treegen.data.dataset import CategoryColumn, Column, Doubles, NumberColumn
from treegen.data.infer.dates import Moments
from treegen.data.names import unused_name
from treegen.model.expressions import Part, Span
from treegen.model.schema import Feature

# The other date columns that each is measured against, so that spans grow as the columns do.
_PARTNERS = 3
# Over fewer days than these, a weekday or a month only names a stretch of dates again.
_LEAST_DAYS = {"weekday": 7, "month": 300}
_STEP = 2**14


def offered_features(found: Mapping[str, Moments], taken: Collection[str]) -> Iterator[Feature]:
    """The readings that can say something of their own. The learner judges which do."""
    names = set(taken)

    def feature(name: str, expression: Part | Span) -> Feature:
        names.add(name := unused_name(name, names))
        return Feature(name, expression)

    for name, each in sorted(found.items()):
        yield Feature(name, Part(each.source, "date" if each.has_days else "time"))
        if not each.has_days:
            continue
        days = np.unique(each.days[~np.isnan(each.days)])
        # Dates that stand for whole months have no weekday.
        if np.ptp(days) >= _LEAST_DAYS["weekday"] and (_dates(days) % 100 > 1).any():
            yield feature(f"{name} weekday", Part(each.source, "weekday"))
        if np.ptp(days) >= _LEAST_DAYS["month"]:
            yield feature(f"{name} month", Part(each.source, "month"))
        if each.has_times:
            yield feature(f"{name} time", Part(each.source, "time"))
    for start, end in _pairs([each for _, each in sorted(found.items()) if each.has_days]):
        between = f"from {start.cells.name} to {end.cells.name}"
        yield feature(f"days {between}", Span(start.source, end.source, "days"))
        if start.has_times and end.has_times:
            yield feature(f"hours {between}", Span(start.source, end.source, "hours"))


def reading_column(feature: Feature, read: Sequence[Moments]) -> Column:
    """What `feature.read` gives for each row, from the moments of its columns."""
    start, end = read[0], read[-1]
    rows = start.cells.codes
    if isinstance(feature.expression, Span):
        spans = end.days[end.cells.codes] - start.days[rows]
        if feature.scale == "hours":
            spans = (86_400 * spans + end.seconds[end.cells.codes] - start.seconds[rows]) / 3600
        return number_column(feature, spans)
    if feature.scale == "time":
        seconds = start.seconds
        values = 10_000 * (seconds // 3600) + 100 * (seconds // 60 % 60) + seconds % 60
    elif feature.scale == "weekday":
        values = (start.days + 3) % 7 + 1
    else:
        values = _dates(start.days) // 100 % 100 if feature.values else _dates(start.days)
    if feature.values:
        return CategoryColumn(feature, np.nan_to_num(values).astype(np.int32)[rows])
    distinct = number_column(feature, values)
    return NumberColumn(feature, distinct.codes[rows], distinct.levels)


def number_column(feature: Feature, values: Doubles) -> NumberColumn:
    known, codes = ~np.isnan(values), np.zeros(len(values), np.int32)
    levels, ranks = np.unique(values[known] + 0.0, return_inverse=True)
    codes[known] = ranks + 1
    return NumberColumn(feature, codes, levels)


def _dates(days: Doubles) -> Doubles:
    """As YYYYMMDD."""
    whole = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]")
    months = whole.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    numbers = 10_000 * (year + 1970) + 100 * (month + 1) + (whole - months).astype(np.int64) + 1
    return np.where(np.isnan(days), np.nan, numbers)


def _pairs(dated: Sequence[Moments]) -> Iterator[tuple[Moments, Moments]]:
    """Each column with those that follow it most closely from row to row, the earlier first."""
    if len(dated) < 2:
        return
    # Sums of whole numbers are exact, so the order of rows has no say.
    counts, sums, squares, products = np.zeros((4, len(dated), len(dated)))
    origin = min(np.nanmin(each.days) for each in dated)
    for start in range(0, len(dated[0].cells.codes), _STEP):
        days = np.array([each.days[each.cells.codes[start : start + _STEP]] for each in dated])
        known, days = 1.0 - np.isnan(days), np.nan_to_num(days - origin)
        counts += known @ known.T
        sums += days @ known.T
        squares += days**2 @ known.T
        products += days @ days.T
    gaps = (sums.T - sums) / np.maximum(counts, 1)
    variances = (squares + squares.T - 2 * products) / np.maximum(counts, 1) - gaps**2
    variances[(counts < 2) | (variances <= 0)] = np.inf
    nearest = np.argsort(variances, axis=1, kind="stable")[:, :_PARTNERS].tolist()
    for one, other in sorted({(min(i, j), max(i, j)) for i, js in enumerate(nearest) for j in js}):
        if np.isfinite(variances[one, other]):
            yield (
                (dated[one], dated[other]) if gaps[one, other] >= 0 else (dated[other], dated[one])
            )
