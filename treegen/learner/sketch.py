"""A tree under construction, as arrays that the compiled kernels share.

Each row of `nodes` is a node, and the root is row 0. A node's children are the WIDTH
rows from FIRST. Pruning leaves rows behind that nothing points to.

KIND    the test
  CUT     codes up to LOW go to child 0; HIGH is the least code that went to child 1
  PRESENT any code but 0 goes to child 0
  SUBSET  the codes in `named[LOW:HIGH]` go to child 0
  EACH    a code goes to the child with that VALUE; the children are in order of VALUE
  WORD    a text with word LOW goes to child 0
ELSE    the child for code 0, which is a missing value, and for a code with no child
"""

from dataclasses import dataclass

import numpy as np

from treegen.data.dataset import Codes, Doubles

KIND, FEATURE, LOW, HIGH, ELSE, FIRST, WIDTH, VALUE, LABEL = range(9)
FIELDS = 9
LEAF, CUT, PRESENT, SUBSET, EACH, WORD = range(6)
# The columns of `sums`: the weight of a node's cases, and of those not of its LABEL.
WEIGHT, ERRORS = range(2)


@dataclass(frozen=True, eq=False)
class Sketch:
    nodes: Codes
    sums: Doubles
    named: Codes

    def copy(self) -> "Sketch":
        return Sketch(self.nodes.copy(), self.sums.copy(), self.named)

    def preorder(self) -> list[int]:
        """The rows that are part of the tree, each before its children."""
        firsts = self.nodes[:, FIRST].tolist()
        widths = np.where(self.nodes[:, KIND] == LEAF, 0, self.nodes[:, WIDTH]).tolist()
        order, waiting = [], [0]
        while waiting:
            node = waiting.pop()
            order.append(node)
            if widths[node]:
                waiting += range(firsts[node] + widths[node] - 1, firsts[node] - 1, -1)
        return order

    def part(self, root: int) -> "Sketch":
        """The subtree under a row as a sketch of its own, with no rows left behind."""
        kinds, firsts, widths = self.nodes[:, [KIND, FIRST, WIDTH]].T.tolist()
        order, new_firsts = [root], []
        for node in order:
            new_firsts.append(len(order))
            if kinds[node] != LEAF:
                order += range(firsts[node], firsts[node] + widths[node])
        nodes = self.nodes[order]
        named: list[int] = []
        nodes[:, FIRST] = new_firsts
        for row in np.flatnonzero(nodes[:, KIND] == SUBSET):
            values = self.named[nodes[row, LOW] : nodes[row, HIGH]].tolist()
            nodes[row, [LOW, HIGH]] = len(named), len(named) + len(values)
            named += values
        return Sketch(nodes, self.sums[order], np.array(named, np.int32))

    def depth(self) -> int:
        depths = np.zeros(len(self.nodes), int)
        for node in self.preorder():
            kind, first, width = self.nodes[node, [KIND, FIRST, WIDTH]]
            if kind != LEAF:
                depths[first : first + width] = depths[node] + 1
        return int(depths.max())

    def leaf_count(self) -> int:
        return int(np.count_nonzero(self.nodes[self.preorder(), KIND] == LEAF))


def grafted(parts: list[tuple[int, int, Sketch]]) -> Sketch:
    """One sketch from parts, each with the earlier part and the row that it replaces.

    The first part is the stock, and what it replaces is ignored.
    """
    row_offsets = np.cumsum([0] + [len(part.nodes) for _, _, part in parts]).tolist()
    nodes = np.concatenate([part.nodes for _, _, part in parts])
    sums = np.concatenate([part.sums for _, _, part in parts])
    named_offset = 0
    for index, (parent, row, part) in enumerate(parts):
        offset = row_offsets[index]
        rows = nodes[offset : row_offsets[index + 1]]
        rows[:, FIRST] += offset
        rows[rows[:, KIND] == SUBSET, LOW : HIGH + 1] += named_offset
        named_offset += len(part.named)
        if index:
            place = row_offsets[parent] + row
            rows[0, VALUE] = nodes[place, VALUE]
            nodes[place], sums[place] = rows[0], sums[offset]
    return Sketch(nodes, sums, np.concatenate([part.named for _, _, part in parts]))
