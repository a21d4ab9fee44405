"""The lowest-common-ancestor measures of Kosmopoulos et al. (2015), as BioASQ computes them.

Both sets of headings are extended with only the paths that join them, so a near miss earns
credit without the credit for shared upper levels that the hierarchical measures give.
"""

from typing import NamedTuple

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.sparse import Rows, offsets
from meshmark.metrics.flat import Counts, among
from meshmark.metrics.hierarchy import Hierarchy

_CLIMB = 4  # edges from either side


class _Climbs(NamedTuple):
    """Heading `h` has the climbs from `starts[h]` to `starts[h + 1]`, one to each node in reach."""

    starts: np.ndarray
    tops: np.ndarray  # the node that a climb ends at
    lengths: np.ndarray  # in nodes, with both ends
    paths: np.ndarray


def lca_counts(hierarchy: Hierarchy, truth: Rows, assigned: Rows) -> Counts:
    """Each article's counts over its extended sets."""
    ancestors = hierarchy.ancestor_matrix()
    # Some descriptors are above each other in different trees; neither displaces the other.
    above = ancestors > ancestors.T

    def most_specific(rows: Rows) -> Rows:
        rows = rows.where(~among(rows, hierarchy.spread(rows, above)))
        # In a fixed order, so that ties do not depend on the order of a file.
        return Rows.from_scipy(rows.to_scipy(len(hierarchy.parents)).sorted_indices())

    sides = most_specific(truth), most_specific(assigned)
    climbs = _climbs(hierarchy, np.concatenate([side.columns for side in sides]))
    return Counts(*_count(sides, climbs, len(hierarchy.parents)))


def _climbs(hierarchy: Hierarchy, headings: np.ndarray) -> _Climbs:
    beyond = len(hierarchy.parents)  # where every way up ends, so that any two headings meet
    found: list[list[int]] = []
    counts = np.zeros(beyond, int)
    for heading in np.flatnonzero(np.bincount(headings)).tolist():
        paths = {heading: [heading]}
        queue = [heading]
        for node in queue:
            parents = hierarchy.parents[node] if len(paths[node]) <= _CLIMB else []
            for parent in parents or [beyond]:
                if parent not in paths:
                    paths[parent] = [*paths[node], parent]
                    queue += [parent] * (parent != beyond)
        counts[heading] = len(paths)
        found += paths.values()
    padded = np.array([path + path[-1:] * (_CLIMB + 2 - len(path)) for path in found], np.int32)
    return _Climbs(offsets(counts), padded[:, -1].copy(), np.array(list(map(len, found))), padded)


@kernel
def _count(sides: tuple[Rows, Rows], climbs: _Climbs, beyond: int) -> np.ndarray:
    counts = np.zeros((3, len(sides[0].indptr) - 1))
    nearest = np.full((2, beyond + 1), -1)  # each side's shortest climb to each node
    latest = np.full((2, beyond + 1), -1)  # the last article whose extended set had each node
    for article in range(counts.shape[1]):
        rows = _row(sides[0], article), _row(sides[1], article)
        reach = 0
        for side in range(2):
            for heading in rows[side]:
                _extend(climbs.paths[climbs.starts[heading]], side, article, latest, counts)
                for climb in range(climbs.starts[heading], climbs.starts[heading + 1]):
                    reach += 1
                    best = nearest[side, climbs.tops[climb]]
                    if best < 0 or climbs.lengths[climb] < climbs.lengths[best]:
                        nearest[side, climbs.tops[climb]] = climb

        meetings = _meetings(rows, nearest, climbs, reach)
        needed = _cover(meetings)
        for m in range(len(meetings)):
            if needed[m]:
                node, _, side, climb = meetings[m]
                _extend(climbs.paths[climb], side, article, latest, counts)
                _extend(climbs.paths[nearest[1 - side, node]], 1 - side, article, latest, counts)

        for side in range(2):
            for heading in rows[side]:
                for climb in range(climbs.starts[heading], climbs.starts[heading + 1]):
                    nearest[side, climbs.tops[climb]] = -1
    return counts


@kernel
def _row(rows: Rows, article: int) -> np.ndarray:
    return rows.columns[rows.indptr[article] : rows.indptr[article + 1]]


@kernel
def _extend(
    path: np.ndarray, side: int, article: int, latest: np.ndarray, counts: np.ndarray
) -> None:
    """Add a path to the true (0) or the assigned (1) side. The node beyond all is not scored."""
    for node in path:
        if latest[side, node] != article and node != latest.shape[1] - 1:
            latest[side, node] = article
            counts[0, article] += latest[1 - side, node] == article
            counts[2 - side, article] += 1


@kernel
def _meetings(
    rows: tuple[np.ndarray, np.ndarray], nearest: np.ndarray, climbs: _Climbs, most: int
) -> np.ndarray:
    """Where the shortest ways run from each heading that the other side lacks to that side.

    A row has the meeting node, a serial number for the heading, its side, and its climb.
    """
    meetings = np.zeros((most, 4), np.int64)
    found = 0
    for side in range(2):
        for heading in rows[side]:
            least, first = 1 << 30, found
            for climb in range(climbs.starts[heading], climbs.starts[heading + 1]):
                across = nearest[1 - side, climbs.tops[climb]]
                if across < 0:
                    continue
                edges = climbs.lengths[climb] + climbs.lengths[across] - 2
                if edges < least:
                    least, found = edges, first
                if 0 < edges == least:
                    meeting = meetings[found]
                    meeting[0], meeting[1] = climbs.tops[climb], first
                    meeting[2], meeting[3] = side, climb
                    found += 1
    return meetings[:found]


@kernel
def _cover(meetings: np.ndarray) -> np.ndarray:
    """The meetings at few nodes that serve every heading: the busiest, less the needless."""
    nodes, served = meetings[:, 0], meetings[:, 1]
    by_node = np.argsort(np.ascontiguousarray(nodes))
    starts = np.full(len(nodes) + 1, len(nodes))
    groups = 0
    for place in range(len(nodes)):
        if place == 0 or nodes[by_node[place]] != nodes[by_node[place - 1]]:
            starts[groups] = place
            groups += 1
    rank = np.full(groups, 0)
    for group in range(groups):
        rank[group] = group - groups * (starts[group + 1] - starts[group])
    busiest = np.argsort(rank)

    covers, needed = np.full(len(nodes), 0), np.full(len(nodes), 0)
    for adding in (True, False):
        for group in busiest:
            members = by_node[starts[group] : starts[group + 1]]
            least = len(nodes)
            for m in members:
                least = min(least, covers[served[m]])
            if (least == 0) if adding else (least > 1 and needed[members[0]] == 1):
                for m in members:
                    covers[served[m]] += 1 if adding else -1
                    needed[m] = adding
    return needed
