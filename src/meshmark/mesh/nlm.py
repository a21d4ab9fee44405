"""NLM's descriptor XML, such as desc2026.gz."""

import re
import sys
from pathlib import Path

from lxml import etree

from meshmark.errors import InputError
from meshmark.files.streams import open_bytes
from meshmark.files.xml import elements
from meshmark.mesh.vocabulary import Descriptor, Vocabulary

_PUBLICATION_TYPE = "2"


def read_mesh(path: str | Path) -> Vocabulary:
    """Return the vocabulary in NLM's descriptor XML, which may be compressed."""
    path = Path(path)
    descriptors: dict[str, Descriptor] = {}
    doctype = ""
    with open_bytes(path) as stream:
        for record in elements(stream, path, "DescriptorRecord"):
            doctype = doctype or str(record.getroottree().docinfo.system_url)  # type: ignore[attr-defined]
            descriptor = _descriptor(record)
            place = f"line {record.sourceline}"
            if not descriptor.ui or not descriptor.name:
                raise InputError(path, "a descriptor has no id or no name", place)
            if descriptors.setdefault(descriptor.ui, descriptor) is not descriptor:
                raise InputError(path, f"descriptor {descriptor.ui} appears twice", place)
    if not descriptors:
        raise InputError(path, "no descriptors found; expected NLM's MeSH XML, such as desc2026.gz")
    found = list(descriptors.values())
    if not any(d.qualifiers for d in found):
        found = [d._replace(qualifiers=None) for d in found]
    # NLM keeps a DTD for several years, so the file's name is the better witness.
    year = re.search(r"(?:19|20)\d\d", f"{path.name} {doctype}")
    return Vocabulary.from_descriptors(found, int(year[0]) if year else None)


def _descriptor(record: etree._Element) -> Descriptor:
    # Paths start at the record's own children: other descriptors' ids are nested deeper.
    def texts(path: str) -> list[str]:
        return [text for e in record.iterfind(path) if (text := " ".join((e.text or "").split()))]

    name = "".join(texts("DescriptorName/String"))
    places = texts("TreeNumberList/TreeNumber")
    terms = dict.fromkeys(texts("ConceptList/Concept/TermList/Term/String"))
    qualifiers = texts("AllowableQualifiersList/*/QualifierReferredTo/QualifierName/String")
    is_type = record.get("DescriptorClass") == _PUBLICATION_TYPE or (
        bool(places) and all(place.startswith("V") for place in places)
    )
    return Descriptor(
        ui="".join(texts("DescriptorUI")),
        name=name,
        tree_numbers=places,
        terms=[term for term in terms if term != name],
        qualifiers=[sys.intern(qualifier) for qualifier in qualifiers],
        indexable=not is_type,
        scope_note=" ".join(texts("ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote")),
    )
