"""Bringing a stored model up to date as it is loaded. Nothing else looks at a format version."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import flattened
from meshmark.errors import ModelError
from meshmark.model.folder import Manifest

Arrays = dict[str, dict[str, np.ndarray]]  # of each part

_BY_KIND = {"calibration": ("slopes", "offsets"), "cut": ("thresholds", "for_precision")}

# Formats 1 and 2 did not store the names of their sources' columns. These were the names.
_EMBEDDING = "score, cosine, lead"
_UNSTORED_COLUMNS = {
    "lexical": "mentioned, in title, count, nested count, first, last, words, exact, name, acronym,"
    " abbreviated, term reliability, reliability here, term support, unambiguous, ends a phrase",
    "overlap": "coverage, in a sentence, in title, of the name, rarity, sentences",
    "association": "score, lead",
    "linear": "score, lead",
    "prior": "examples, frequency, usually mentioned, mention rate, newness, usual year, depth,"
    " children, check tag, title length, abstract length, year, dated",
    "context": "likelier, rank, expected headings, companions, best companion, parent, child,"
    " grandparent, grandchild, sibling, same category, better in category, Humans, Animals, Male,"
    " Female, Child, Adolescent, Adult, Middle Aged, Aged, "
    + ", ".join(f"category {letter}" for letter in "ABCDEFGHIJKLMNZ"),
    "profile": "definition, definition share, centroid, centroid share",
    "embedding": _EMBEDDING,
    "neighbours": "vote",
    "dense": f"vote, {_EMBEDDING}",
    "rules": "rank score, mention, triggered",
    "lstm": "attention",
    "bert": "attention",
    "graph": "graph",
}


def migrated_manifest(manifest: Manifest) -> Manifest:
    """Return a manifest of any format as the current one has it."""
    if manifest.columns:
        return manifest
    # MetaLabeler's predicted count was stored as a last stage.
    stages = [stage for stage in manifest.stages if list(stage["evidence"]) != ["count"]]
    names = (name for stage in stages for name in stage["evidence"])
    columns = {name: _UNSTORED_COLUMNS[name].split(", ") for name in names}
    return replace(manifest, stages=stages, columns=columns)


def migrate_arrays(arrays: Arrays, headings: int) -> None:
    """Give the parts' arrays their current names, and add those that the format lacked."""
    for part in arrays.keys() & {"calibration", "cut"}:
        if "heading_offsets" not in arrays[part]:
            arrays[part]["heading_offsets"] = arrays[part].pop("shifts", np.zeros(0))
        if not len(arrays[part]["heading_offsets"]):
            arrays[part]["heading_offsets"] = np.zeros(headings, np.float32)
    # Earlier formats had one era, and treated an abstract without a title as a whole article.
    for part, names in _BY_KIND.items():
        if part in arrays and len(arrays[part][names[0]]) == 2:
            arrays[part] |= {name: arrays[part][name][[0, 1, 0] * 2] for name in names}
    if "calibration" in arrays and (offsets := arrays["calibration"]["heading_offsets"]).ndim == 1:
        arrays["calibration"]["heading_offsets"] = np.column_stack([offsets, offsets])
    if "consistency" in arrays:
        arrays["consistency"].setdefault("needs", np.zeros(headings, np.int8))
        arrays["consistency"].setdefault("organisms", np.full(2, -1))
    for part, name in (("embedding", "own"), ("dense", "embedding.own")):
        if part in arrays and f"{name}.lengths" not in arrays[part]:
            arrays[part] |= flattened(name, Rows.from_lists([()] * headings))
    arrays["text"].setdefault("shape", np.array(0))
    if "prior" in arrays and arrays["prior"]["facts"].shape[1] == 9:  # less "new", which is last
        arrays["prior"]["facts"] = np.pad(arrays["prior"]["facts"], ((0, 0), (0, 1)))
    if "details" in arrays and arrays["details"]["thresholds"].shape == (2, 2):
        arrays["details"]["thresholds"] = np.tile(arrays["details"]["thresholds"], 2)  # each era


def migrate_columns(
    arrays: Arrays, part: str, stored: Sequence[str], current: Sequence[str], folder: Path
) -> None:
    """Make a part that read the `stored` columns read the `current` ones, matched by name.

    A column that the part never saw gets no weight.
    """
    if lost := [name for name in stored if name not in current]:
        raise ModelError(f"{folder} is from a newer meshmark, which has the feature {lost[0]!r}")
    places = np.array([current.index(name) for name in stored])
    own = arrays[part]
    if "trees" in own:
        own["columns"] = places[own.get("columns", slice(None))]
    elif "columns" in own:
        own["columns"] = places[own["columns"]]
    elif tuple(stored) != tuple(current):
        layer = next(name for name in ("first", "major.first", "network.first") if name in own)
        own[layer] = _with_rows_at(own[layer], places, len(current))


def _with_rows_at(weights: np.ndarray, places: np.ndarray, width: int) -> np.ndarray:
    """A first layer has a row for each column of the table, and may have more of its own below."""
    spread = np.zeros((width, weights.shape[1]), weights.dtype)
    spread[places] = weights[: len(places)]
    return np.vstack([spread, weights[len(places) :]])


def stored_columns(manifest: Manifest) -> list[Mapping[str, Sequence[str]]]:
    """Return, for each stage, the columns that its sources gave when the model was trained."""
    return [{name: manifest.columns[name] for name in s["evidence"]} for s in manifest.stages]
