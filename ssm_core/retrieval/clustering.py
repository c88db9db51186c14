"""Star clustering of matching pairs: every member of a cluster matches its representative.

Connected components would be transitive: A matches B and B matches C, though C does not match A.
"""

import numpy as np
import pandas as pd

from ssm_core.arrays import IntArray
from ssm_core.retrieval.pair_graph import PairGraph

_MAX_MERGE_ITERATIONS = 8


def assign_representatives(graph: PairGraph) -> IntArray:
    """Return the representative's index for each distinct question of `graph`."""
    matches = graph.get_scored_pairs().query("match")
    flipped = matches.rename(columns={"first": "second", "second": "first"})
    edges = pd.concat([matches, flipped]).sort_values(["first", "score"], ascending=[True, False])
    indices = graph.questions.indices
    representatives = _assign_star_clusters(edges, np.bincount(indices[indices >= 0]))
    for _ in range(_MAX_MERGE_ITERATIONS):
        if not _merge_clusters(representatives, edges, graph):
            break
    return representatives


def _assign_star_clusters(edges: pd.DataFrame, row_counts: IntArray) -> IntArray:
    """Pick representatives greedily by weighted degree, and assign the rest to the best one."""
    first, second, count = edges["first"].to_numpy(), edges["second"].to_numpy(), len(row_counts)
    weights = row_counts + np.bincount(first, edges["score"] * row_counts[second], count)
    offsets = np.searchsorted(first, np.arange(count + 1))
    is_member = np.zeros(count, bool)
    for index in np.argsort(-weights, kind="stable"):
        if not is_member[index]:
            is_member[second[offsets[index] : offsets[index + 1]]] = True
    best_edges = edges[is_member[first] & ~is_member[second]].drop_duplicates("first")
    representatives = np.arange(count)
    representatives[best_edges["first"]] = best_edges["second"]
    return representatives


def _merge_clusters(representatives: IntArray, edges: pd.DataFrame, graph: PairGraph) -> bool:
    """Move questions to a larger cluster with a matching representative; return whether any moved.

    This joins the fragments of a cluster that has more members than one question has candidates.
    """
    count = len(representatives)
    priority = np.bincount(representatives, minlength=count) * count - np.arange(count)
    source, target = representatives[edges["first"]], representatives[edges["second"]]
    merges = pd.DataFrame({"source": source, "target": target})
    merges = merges[priority[source] < priority[target]].drop_duplicates()
    scored = graph.score_pairs(merges["source"].to_numpy(), merges["target"].to_numpy())
    merges = merges[scored["match"].to_numpy()]
    merges = merges.iloc[np.argsort(-priority[merges["target"]])].drop_duplicates("source")

    targets = np.full(count, -1)
    targets[merges["source"]] = merges["target"]
    members = np.flatnonzero(targets[representatives] >= 0)
    is_match = graph.score_pairs(members, targets[representatives[members]])["match"].to_numpy()
    retained = np.union1d(representatives[members[~is_match]], merges["target"])
    moved = np.setdiff1d(members[is_match], retained)
    representatives[moved] = targets[representatives[moved]]
    return len(moved) > 0
