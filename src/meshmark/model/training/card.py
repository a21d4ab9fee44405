"""The model card that training writes into a model's folder."""

from typing import Any

import numpy as np

from meshmark.mesh import Vocabulary
from meshmark.mesh.additions import vocabulary_note
from meshmark.model.folder import Manifest

_LISTED = 12


def model_card(
    manifest: Manifest, vocabulary: Vocabulary, frequency: np.ndarray, population: np.ndarray
) -> str:
    """`frequency` and `population` are the headings' shares, in training and at large."""
    training, scores = manifest.training, manifest.validation
    mesh = f"MeSH {manifest.mesh_year}" if manifest.mesh_year else "MeSH"
    decades = ", ".join(f"{decade}: {count:,}" for decade, count in training["decades"].items())
    source = "held out from the same files" if training["validation_held_out"] else "given apart"
    rows = [
        f"| {label} | "
        + " | ".join(f"{scores[f'{prefix}micro_{m}']:.3f}" for m in ("precision", "recall", "f1"))
        + " |"
        for label, prefix in (("As given", ""), ("Title alone", "title_only_"))
        if f"{prefix}micro_f1" in scores
    ]
    table = "\n".join(rows)
    return f"""# meshmark model: {manifest.recipe}

Assigns headings of {mesh} ({len(vocabulary):,} descriptors) to English titles and abstracts.
Its headings are model-labelled suggestions, not NLM's indexing. `manifest.json` has every setting.
{_beside_headings(training)}
## Vocabulary

{vocabulary_note(vocabulary)}

## Data

- {training["articles"]:,} articles with {training["headings_per_article"]} headings each; \
{training["headings_seen"]:,} distinct headings occur.
- {training["with_major_topics"]:,} articles were at hand with major topics and subheadings, \
{training["with_publication_types"]:,} with publication types, and {training["with_concepts"]:,} \
with their supplementary concepts, if any.
- Articles by decade: {decades}.

## Topic bias

{_topic_bias(vocabulary, frequency, population, training["weighted_to_counts"])}

## Scores

Micro-averaged, on {training["validation_articles"]:,} validation articles {source}.
The cut was chosen on these same articles, so expect a little less on others.

| Text | Precision | Recall | F1 |
|---|---|---|---|
{table}

MeSH and PubMed data: courtesy of the U.S. National Library of Medicine, which does not endorse
this model.
"""


def _beside_headings(training: dict[str, Any]) -> str:
    text = ""
    if types := training["publication_types"]:
        text += f"It assigns these publication types: {'; '.join(types)}.\n"
    if training["concepts"]:
        text += f"It also chooses among {training['concepts']:,} supplementary concepts.\n"
    if examples := training["out_of_scope_examples"]:
        text += f"It learnt what is not biomedical from {examples:,} examples.\n"
    return text


def _topic_bias(
    vocabulary: Vocabulary, own: np.ndarray, population: np.ndarray, compared: bool
) -> str:
    if not compared:
        commonest = np.argsort(-own, kind="stable")[:_LISTED]
        listed = "; ".join(f"{vocabulary.names[n]} ({own[n]:.0%})" for n in commonest if own[n])
        return f"No counts were given to compare the corpus with. Its commonest headings: {listed}."
    excess = own * np.log((own + 1e-4) / (population + 1e-4))
    rows = (
        f"| {vocabulary.names[n]} | {own[n]:.1%} | {population[n]:.1%} |"
        for n in np.argsort(-excess, kind="stable")[:_LISTED]
    )
    return (
        "The corpus has these headings most in excess of the counts that training was given.\n"
        "Its articles were weighted to offset that, which cannot supply the fields it lacks.\n\n"
        "| Heading | Training articles | Expected |\n|---|---|---|\n" + "\n".join(rows)
    )
