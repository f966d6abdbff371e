"""The parameters of split search and stopping, which each algorithm sets its own way."""

from dataclasses import dataclass

from treegen import limits


@dataclass(frozen=True)
class Parameters:
    """
    by_ratio        choose by gain ratio among tests of at least the mean gain, else by gain
    min_cases       the weight that two branches must each have
    min_word_cases  the same at a test of a word, if that is more
    side_share      a threshold's sides each need this share of the weight per class, up to 25
    min_gap         a threshold falls only between values that are further apart than this
    close_valued    the numbers that have values as close as that
    value_sets      test a category by a set of values, not with a branch for each
    cut_penalty     the MDL penalty: gain taken off for each bit needed to name a threshold
    word_penalty    the same for a word
    set_penalty     the same for a set of values
    many_values     features whose gain stays out of the mean
    min_loss        a node with no more loss than this is a leaf
    feature_draws   if not 0, each node chooses among this many features, drawn from `seed`
    """

    missing: int
    by_ratio: bool
    min_cases: float
    max_depth: int = limits.TREE_DEPTH
    min_word_cases: float = 0.0
    side_share: float = 0.0
    min_gap: float = 0.0
    close_valued: tuple[int, ...] = ()
    value_sets: bool = False
    cut_penalty: float = 0.0
    word_penalty: float = 0.0
    set_penalty: float = 0.0
    many_values: tuple[int, ...] = ()
    min_loss: float = 0.0
    feature_draws: int = 0
    seed: int = 0
