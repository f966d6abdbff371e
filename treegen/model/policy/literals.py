"""The values that an ordered feature can have. Dates, times and ranks leave gaps between them."""

import math

from treegen.model.conditions import Numbers
from treegen.model.schema import Feature
from treegen.model.wording import bounds

_STEPPED = ("date", "time", "order")


def last_value(feature: Feature, bound: float) -> float:
    """The greatest value up to the bound, or the least of all where there is none."""
    if feature.scale in _STEPPED:
        return feature.number_of(feature.literal(bound))
    return float(math.floor(bound)) if feature.scale == "days" else bound


def number_within(feature: Feature, numbers: Numbers) -> float | None:
    """A short value that the feature can have in this range, next to one of its bounds."""
    if not numbers.has_numbers:
        return None
    above, at_most = numbers.above, numbers.at_most
    if math.isfinite(at_most):
        near = [float(math.floor(at_most)), at_most]
    elif not math.isfinite(above):
        near = [20000101.0 if feature.scale == "date" else 0.0]
    elif feature.scale in ("date", "time"):
        near = [bounds(numbers, feature)[0][1]] + [235959.0] * (feature.scale == "time")
    else:
        near = [math.floor(above) + 1.0, math.nextafter(above, math.inf)]
    return next(filter(numbers.holds, (last_value(feature, each) for each in near)), None)
