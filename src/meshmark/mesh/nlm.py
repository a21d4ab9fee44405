"""NLM's XML files of descriptors and supplementary concepts: desc2026.gz and supp2026.gz."""

import re
import sys
from pathlib import Path

from lxml import etree

from meshmark.article import CONCEPT_KINDS, year_in
from meshmark.errors import InputError
from meshmark.files.streams import open_bytes
from meshmark.files.xml import elements
from meshmark.mesh.additions import with_additions
from meshmark.mesh.concepts import Concept
from meshmark.mesh.vocabulary import Descriptor, Vocabulary

_PUBLICATION_TYPE = "2"
_KINDS = {str(number): kind for number, kind in enumerate(CONCEPT_KINDS, 1)}
# Paths start at the record's own children: other records' ids are nested deeper.
_TERMS = "ConceptList/Concept/TermList/Term/String"
_ACTIONS = "PharmacologicalActionList/*/DescriptorReferredTo/DescriptorUI"
_DESCRIPTOR, _QUALIFIER = (
    "DescriptorReferredTo/DescriptorUI",
    "QualifierReferredTo/QualifierName/String",
)


def read_mesh(path: str | Path) -> Vocabulary:
    """Return the vocabulary in NLM's descriptor XML, which may be compressed."""
    path = Path(path)
    descriptors: dict[str, Descriptor] = {}
    introduced: dict[str, int] = {}
    doctype = ""
    with open_bytes(path) as stream:
        for record in elements(stream, path, "DescriptorRecord"):
            doctype = doctype or str(record.getroottree().docinfo.system_url)  # type: ignore[attr-defined]
            descriptor = _descriptor(record)
            dates = _text(record, "DateIntroduced/Year") or _text(record, "DateEstablished/Year")
            introduced[descriptor.ui] = year_in(dates) or 0
            place = f"line {record.sourceline}"
            if not descriptor.ui or not descriptor.name:
                raise InputError(path, "a descriptor has no id or no name", place)
            if descriptors.setdefault(descriptor.ui, descriptor) is not descriptor:
                raise InputError(path, f"descriptor {descriptor.ui} appears twice", place)
    if not descriptors:
        raise InputError(path, "no descriptors found; expected NLM's MeSH XML, such as desc2026.gz")
    found = with_additions(descriptors)
    if not any(d.qualifiers for d in found):
        found = [d._replace(qualifiers=None) for d in found]
    # NLM keeps a DTD for several years, so the file's name is the better witness.
    year = re.search(r"(?:19|20)\d\d", f"{path.name} {doctype}")
    since = int(year[0]) - 1 if year else 9999
    found = [d._replace(is_new=True) if introduced[d.ui] >= since else d for d in found]
    return Vocabulary.from_descriptors(found, int(year[0]) if year else None)


def read_concepts(path: str | Path) -> list[Concept]:
    """Return the supplementary concepts in NLM's XML, which may be compressed."""
    path = Path(path)
    concepts: dict[str, Concept] = {}
    with open_bytes(path) as stream:
        for record in elements(stream, path, "SupplementalRecord"):
            concept, place = _concept(record), f"line {record.sourceline}"
            if not concept.ui or not concept.name:
                raise InputError(path, "a concept has no id or no name", place)
            if concepts.setdefault(concept.ui, concept) is not concept:
                raise InputError(path, f"concept {concept.ui} appears twice", place)
    if not concepts:
        raise InputError(
            path, "no supplementary concepts found; expected NLM's XML, such as supp2026.gz"
        )
    return list(concepts.values())


def _texts(record: etree._Element, path: str) -> list[str]:
    return [text for e in record.iterfind(path) if (text := " ".join((e.text or "").split()))]


def _text(record: etree._Element, path: str) -> str:
    return "".join(_texts(record, path))


def _descriptor(record: etree._Element) -> Descriptor:
    name = _text(record, "DescriptorName/String")
    places = _texts(record, "TreeNumberList/TreeNumber")
    qualifiers = _texts(record, f"AllowableQualifiersList/*/{_QUALIFIER}")
    is_type = record.get("DescriptorClass") == _PUBLICATION_TYPE or (
        bool(places) and all(place.startswith("V") for place in places)
    )
    sides = f"ECIN/{_QUALIFIER}", f"ECOUT/{_DESCRIPTOR}", f"ECOUT/{_QUALIFIER}"
    return Descriptor(
        ui=_text(record, "DescriptorUI"),
        name=name,
        tree_numbers=places,
        terms=[term for term in dict.fromkeys(_texts(record, _TERMS)) if term != name],
        qualifiers=[sys.intern(qualifier) for qualifier in qualifiers],
        indexable=not is_type,
        scope_note=" ".join(
            _texts(record, "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote")
        ),
        actions=_texts(record, _ACTIONS),
        combinations=[
            [_text(combination, side) for side in sides]
            for combination in record.iterfind("EntryCombinationList/EntryCombination")
        ],
    )


def _concept(record: etree._Element) -> Concept:
    name = _text(record, "SupplementalRecordName/String")
    # A star marks the heading that NLM counts as the main one.
    mapped = (ui.lstrip("*") for ui in _texts(record, f"HeadingMappedToList/*/{_DESCRIPTOR}"))
    return Concept(
        ui=_text(record, "SupplementalRecordUI"),
        name=name,
        terms=tuple(term for term in dict.fromkeys(_texts(record, _TERMS)) if term != name),
        mapped_to=tuple(map(sys.intern, dict.fromkeys(mapped))),
        actions=tuple(map(sys.intern, _texts(record, _ACTIONS))),
        kind=_KINDS.get(record.get("SCRClass", ""), ""),
    )
