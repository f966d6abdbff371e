"""The settings that make the one grower into id3, c45 or compact."""

from dataclasses import dataclass

from treegen import limits

# Where the cases that lack the tested value go while the tree grows.
LARGEST_BRANCH, EVERY_BRANCH, BEST_BRANCH = range(3)
# The most values that one test of a set may name.
MOST_NAMED = 32


@dataclass(frozen=True)
class Growth:
    """
    by_ratio       choose by gain ratio among tests of at least the mean gain, else by gain
    min_cases      the weight that two branches must each have
    min_word_cases the same at a test of a word, if that is more
    side_share     a threshold's sides each need this share of the weight per class, up to 25
    min_gap        a threshold falls only between values that are further apart than this
    crowded        the numbers that have values as close as that
    value_sets     test a category by a set of values, not with a branch for each
    cut_charge     the gain charged for each bit that it takes to name a threshold
    word_charge    the same for a word
    set_charge     the same for a set of values
    many_values    features whose gain stays out of the mean
    min_errors     a node with no more errors than this is a leaf
    screens        large nodes first try each feature on a sample, and pass over the weak
    feature_draws  if not 0, each node chooses among this many features, drawn from `seed`
    """

    missing: int
    by_ratio: bool
    min_cases: float
    max_depth: int = limits.TREE_DEPTH
    min_word_cases: float = 0.0
    side_share: float = 0.0
    min_gap: float = 0.0
    crowded: tuple[int, ...] = ()
    value_sets: bool = False
    cut_charge: float = 0.0
    word_charge: float = 0.0
    set_charge: float = 0.0
    many_values: tuple[int, ...] = ()
    min_errors: float = 0.0
    screens: bool = False
    feature_draws: int = 0
    seed: int = 0
