"""Features in a few words. Unless they say otherwise, a record may lack their keys."""

from treegen.model.expressions import Category, Cell
from treegen.model.storage.migration import FlatFeature


def feature_of(name, kind, *details, type="", is_optional=True, ignores_case=False, **more):
    feature = FlatFeature(name, kind, *details, **more).feature()
    feature = feature.changed(Cell, type=type, is_optional=is_optional)
    return feature.changed(Category, ignores_case=ignores_case)


def cell_of(feature):
    return feature.find(Cell)[0]


def keys_of(feature):
    return cell_of(feature).column, *cell_of(feature).headers


def variants_of(feature):
    return {text: value for each in feature.find(Category) for text, value in each.variants.items()}


def notations_of(feature):
    return tuple(name for each in feature.inputs for name in getattr(each, "notations", ()))
