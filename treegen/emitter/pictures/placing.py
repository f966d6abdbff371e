"""Where each box goes. The tree grows rightwards and reads like the code, a rule to a row.

test ──┬── answer ── rule         A test's branches lie to its right, in a band of rows
  │    └── answer ── rule         that nothing else enters. The tests of an elif chain
  │ answer                        hang one under another, in a column. So no two boxes
test ──┬── answer ── test ── ...  can overlap, and one pass places them all.
"""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from treegen.emitter.pictures.captions import Caption, clipped
from treegen.emitter.pictures.picture import Box, Picture
from treegen.model.trampoline import Recursion, trampoline
from treegen.prose import width

# In pixels. Common monospaced fonts are at most 0.61 em wide, and the text is 13 or 11 high.
LARGE, SMALL = 7.9, 6.7
MARGIN, TITLE, ROW, LINE, BOX, PADDING = 24, 34, 40, 14, 28, 12
# A branch bends, runs straight, and breaks for its answer. An onward one drops by the left edge.
BEND, STUB, DROP = 44, 14, 14
# A test is level with its middle branch, but never far below the first.
_MOST_SAG = 4 * ROW


class Spot(NamedTuple):
    """`x` is a box's left edge and `y` its middle. `band` is its first and last row's middle."""

    x: int
    y: int
    width: int
    band: tuple[int, int]


class Lane(NamedTuple):
    """The measures that the branches of one elif chain share, so that they line up."""

    x: int
    test_width: int
    leaf_width: int
    next_x: int


class Placing:
    def __init__(self, picture: Picture) -> None:
        self.spots: dict[Box, Spot] = {}
        self.height = MARGIN + TITLE
        first = _column([tree[0] for tree in picture.trees], MARGIN)
        for tree in picture.trees:
            trampoline(self._place_chain(tree[0], first))
            self.height += MARGIN - (ROW - BOX) // 2
        self.right = max(s.x + s.width + counts_width(box) for box, s in self.spots.items())

    def _place_chain(self, head: Box, column: Lane) -> Recursion[None]:
        chain = list(_chain(head))
        beyond = _column([branch for box in chain for branch in box.branches], column.next_x)
        for box in chain:
            if box is not head:
                self.height += LINE * len(box.caption.all_lines) + 4
            first = self.height + ROW // 2
            for branch in box.branches:
                self.height += _clearance(branch)
                yield self._place_chain(branch, beyond)
                self.height += _clearance(branch)
            if box.branches:
                y = min(int(median(self.spots[each].y for each in box.branches)), first + _MOST_SAG)
            else:
                y, self.height = first, self.height + ROW
            room = column.test_width if box.children else column.leaf_width
            self.spots[box] = Spot(column.x, y, room, (first, self.height - ROW // 2))


def _chain(box: Box | None) -> Iterator[Box]:
    while box:
        yield box
        box = box.onward


def _column(heads: list[Box], x: int) -> Lane:
    boxes = [box for head in heads for box in _chain(head)]
    drops = [2 * DROP + caption_width(box.onward.caption) for box in boxes if box.onward]
    tests = max([*drops, *(_box_width(box) for box in boxes if box.children)], default=0)
    leaves = max((_box_width(box) for box in boxes if not box.children), default=0)
    answers = max(
        (caption_width(each.caption) for box in boxes for each in box.branches), default=0
    )
    return Lane(x, tests, leaves, x + tests + BEND + answers + 2 * STUB)


def _clearance(branch: Box) -> int:
    """Above and below a branch's rows: room for a tall answer, or to set a subtree apart."""
    overhang = (LINE * len(branch.caption.all_lines) + 10 - ROW) // 2
    return max(overhang, 4 if branch.children else 0)


def text_width(text: str, size: float) -> int:
    return round(width(text) * size)


def caption_width(answer: Caption) -> int:
    return max([text_width(answer.also, SMALL), *(text_width(x, LARGE) for x in answer.lines)])


def counts_width(box: Box) -> int:
    return PADDING + text_width(box.counts, SMALL) if box.counts else 0


def _box_width(box: Box) -> int:
    return max(text_width(clipped(box.text), LARGE) + 2 * PADDING, 2 * DROP + PADDING)
