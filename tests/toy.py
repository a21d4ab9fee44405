"""A small made-up vocabulary and corpus, in which each heading has words that give it away."""

import json
import random
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

# id, name, tree number, entry terms, words that go with it but are no term of it
TOPICS = [
    ("D009203", "Myocardial Infarction", "C14.280", ["Heart Attack"], "coronary troponin chest"),
    ("D001249", "Asthma", "C08.127", ["Bronchial Asthma"], "wheeze inhaler airway"),
    ("D003920", "Diabetes Mellitus", "C19.246", [], "glycaemic fasting sugar"),
    ("D008288", "Malaria", "C01.610", ["Paludism"], "mosquito parasite bednet"),
    ("D000740", "Anemia", "C15.378", [], "pallor ferritin transfusion"),
    ("D001241", "Aspirin", "D02.455", ["Acetylsalicylic Acid"], "platelet tablet bleeding"),
    ("D007328", "Insulin", "D06.472", [], "pump injection islet"),
    ("D008279", "Magnetic Resonance Imaging", "E01.370", ["MRI"], "scanner tesla voxel"),
    ("D015444", "Exercise", "G11.427", ["Physical Activity"], "treadmill walking fitness"),
    ("D011247", "Pregnancy", "G08.686", [], "trimester antenatal birth"),
]
OTHERS = [
    ("D006801", "Humans", "B01.050.400", []),
    ("D000818", "Animals", "B01.050", []),
    ("D051379", "Mice", "B01.050.500", ["Mouse"]),
    ("D005260", "Female", "", []),
    ("D008297", "Male", "", []),
    ("D002318", "Cardiovascular Diseases", "C14", []),
    ("D012912", "Sneezing", "C08.900", []),  # no article has it
    ("D016454", "Review", "V02.600", []),
]
QUALIFIERS = {"drug therapy": "dose prescribed", "diagnosis": "screening detected"}
FILLER = "we the study of and in was were with a group results showed for compared effect".split()


class Toy(NamedTuple):
    mesh: Path
    train: Path
    test: Path


def write_toy(folder):
    toy = Toy(folder / "desc2024.xml", folder / "train.jsonl", folder / "test.jsonl")
    records = "".join(_descriptor(*row[:4]) for row in TOPICS + OTHERS)
    toy.mesh.write_text(f"<DescriptorRecordSet>{records}</DescriptorRecordSet>")
    rng = random.Random(0)
    for path, ids in ((toy.train, range(400)), (toy.test, range(400, 460))):
        path.write_text("".join(json.dumps(_article(rng, n)) + "\n" for n in ids))
    return toy


# id, name, other terms, the heading that it maps to
CONCEPTS = [
    ("C900001", "zorbamab", ["Zorbex"], "D007328"),
    ("C900002", "quellastat", [], "D001241"),
    ("C900003", "WHZ1 protein, human", ["wheezin protein, human"], "D001249"),
    ("C900004", "Whz1 protein, mouse", [], "D001249"),
    ("C900005", "Pale Marsh syndrome", [], "D000740"),
]
TYPES = {"Review": "This review surveys what is known.", "Case Reports": "We report a case."}


def write_concepts(path, concepts=CONCEPTS):
    records = "".join(
        f"<SupplementalRecord><SupplementalRecordUI>{ui}</SupplementalRecordUI>"
        f"<SupplementalRecordName><String>{name}</String></SupplementalRecordName>"
        "<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo>"
        f"<DescriptorUI>*{heading}</DescriptorUI>"
        "</DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList><ConceptList><Concept>"
        f"<TermList>{''.join(f'<Term><String>{t}</String></Term>' for t in (name, *terms))}"
        "</TermList></Concept></ConceptList></SupplementalRecord>"
        for ui, name, terms, heading in concepts
    )
    path.write_text(f"<SupplementalRecordSet>{records}</SupplementalRecordSet>")
    return path


def write_labelled(path, count, seed):
    """Toy articles that also have publication types and supplementary concepts."""
    rng, lines = random.Random(seed), []
    names = {ui: name for ui, name, *_ in TOPICS}
    for number in range(count):
        article = _article(rng, f"{seed}-{number}")
        kind = rng.choice([*TYPES, "Journal Article"])
        article["abstract"] += f" {TYPES.get(kind, 'We measured them.')}"
        article |= {"publication_types": [kind], "concepts": []}
        if rng.random() < 0.6:
            ui, name, terms, heading = rng.choice(CONCEPTS)
            if "protein" in name:
                ui, name, *_ = CONCEPTS[2 + ("mice" in article["title"])]
            article["abstract"] += f" We studied {rng.choice([name, *terms]).split(' protein')[0]}."
            article["concepts"].append({"ui": ui, "name": name})
            article["headings"].append({"name": names[heading], "major": False})
        lines.append(json.dumps(article) + "\n")
    path.write_text("".join(lines))
    return path


def _descriptor(ui, name, place, terms, more=""):
    kind = 2 if place.startswith("V") else 1
    strings = "".join(f"<Term><String>{escape(t)}</String></Term>" for t in (name, *terms))
    allowed = "".join(
        "<AllowableQualifier><QualifierReferredTo><QualifierName>"
        f"<String>{q}</String></QualifierName></QualifierReferredTo></AllowableQualifier>"
        for q in QUALIFIERS
        # The corpus gives Anemia this subheading all the same.
        if place.startswith("C") and (name, q) != ("Anemia", "diagnosis")
    )
    return (
        f'<DescriptorRecord DescriptorClass="{kind}"><DescriptorUI>{ui}</DescriptorUI>'
        f"<DescriptorName><String>{name}</String></DescriptorName>"
        f"<AllowableQualifiersList>{allowed}</AllowableQualifiersList>"
        f"{more}<TreeNumberList><TreeNumber>{place}</TreeNumber></TreeNumberList>"
        f'<ConceptList><Concept PreferredConceptYN="Y"><ScopeNote>A note on {name}.</ScopeNote>'
        f"<TermList>{strings}</TermList></Concept></ConceptList></DescriptorRecord>"
    )


def _article(rng, number):
    main, other = rng.sample(TOPICS, 2)
    qualifier = rng.choice(list(QUALIFIERS))
    subjects = rng.choice([["Humans"], ["Humans"], ["Mice", "Animals"]])
    if "Pregnancy" in (main[1], other[1]):
        subjects = [*subjects, "Female"]
    words = ["mice" if "Mice" in subjects else "patients", *QUALIFIERS[qualifier].split()]
    for _, name, _, terms, hints in (main, other):
        words += [rng.choice([name, *terms]), *rng.sample(hints.split(), 2)]
    words += rng.choices(FILLER, k=14)
    rng.shuffle(words)
    headings = [
        {"name": main[1], "major": True, "qualifiers": [qualifier] * main[2].startswith("C")},
        *({"name": name, "major": False, "qualifiers": []} for name in (other[1], *subjects)),
    ]
    return {
        "id": f"toy-{number}",
        "title": f"A study of {main[1].lower()} in {'mice' if 'Mice' in subjects else 'patients'}",
        "abstract": " ".join(words) + ".",
        "headings": headings,
    }
