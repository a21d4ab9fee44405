"""A few headings with every kind of kinship, and evaluations made from their names."""

from meshmark import Article, Heading
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.metrics.answers import Answer, Answers
from meshmark.metrics.evaluation import Evaluation

FAMILY = Vocabulary.from_descriptors(
    [
        Descriptor("D1", "Cardiovascular Diseases", ["C14"]),
        Descriptor("D2", "Heart Diseases", ["C14.1"]),
        Descriptor("D3", "Arrhythmia", ["C14.1.1"]),
        Descriptor("D4", "Ischemia", ["C14.1.2"]),
        Descriptor("D5", "Angina", ["C14.1.2.1"]),
        Descriptor("D6", "Silent Angina", ["C14.1.2.1.1"]),
        Descriptor("D7", "Infarction", ["C14.1.2.2", "C23.1"], ["Heart Attack"]),
        Descriptor("D8", "Pathology", ["C23"]),
        Descriptor("D9", "Drugs", ["D02"]),
        Descriptor("D10", "Aspirin", ["D02.1"]),
        Descriptor("D008297", "Male"),
        Descriptor("D005260", "Female"),
    ]
)


def headings(names):
    """From a list of names, or a dict of their scores."""
    scores = names if isinstance(names, dict) else dict.fromkeys(names, 1.0)
    return tuple(Heading("", name, score) for name, score in scores.items())


def evaluation(cases, frequency=None, title=""):
    """From pairs of true and assigned headings."""
    answers = (
        Answer(Article(id=str(n), title=title, headings=headings(true)), headings(given))
        for n, (true, given) in enumerate(cases)
    )
    return Evaluation(Answers.collect(answers, FAMILY), frequency)
