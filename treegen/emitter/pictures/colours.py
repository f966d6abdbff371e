"""A colour for each class. All are light, so one dark ink reads on them in any theme."""

INK = "#1f2328"
# The first two, which most models stop at, stay apart for colour-blind readers.
_HUES = (
    *("#ffb86b", "#8ec5ff", "#8fdc9f", "#d3b3ff", "#ff9fb2", "#f2dc63", "#6fdcd6"),
    *("#d9b99b", "#f5a8e8", "#c3dc6e", "#a9b4fa", "#ff9d85", "#b4c6cf"),
)


def colour(index: int) -> str:
    """The hues come round again, paler every other time."""
    rounds, place = divmod(index, len(_HUES))
    channels = bytes.fromhex(_HUES[place][1:])
    return "#" + bytes((c + 255) // 2 if rounds % 2 else c for c in channels).hex()
