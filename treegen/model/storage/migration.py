"""Models that an earlier release stored, as a file or a pickle, brought up to today's meaning."""

from dataclasses import replace

from treegen.model.model import Model


def from_format_2(model: Model) -> Model:
    """It read a database's moments in UTC, and did not record that zone."""
    if not model.recipe.database:
        return model
    features = (
        replace(feature, sources=tuple(replace(each, zone="UTC") for each in feature.sources))
        for feature in model.features
    )
    return replace(model, features=tuple(features))
