"""What RIS, MEDLINE and Web of Science text share: a tag starts a field, which may wrap."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from meshmark.formats.input import InputFile

GAP = r"[ \t\xa0]{1,3}[-–—]"  # between a tag and its value, also after a word processor


class Fields(dict[str, list[str]]):
    def first(self, *tags: str) -> str:
        for tag in tags:
            if tag in self:
                return self[tag][0]
        return ""

    def all(self, *tags: str) -> list[str]:
        return [value for tag in tags if tag in self for value in self[tag]]


def parser(wanted: str, separator: str, any_tag: str, lists: str = "") -> Callable[[str], Fields]:
    """Return a function from a record to its `wanted` fields.

    A field runs until `any_tag` starts a line. In the fields `lists`, each line is a value.
    """
    listed = frozenset(lists.split())
    tags = "|".join([*wanted.split(), *lists.split()])
    find = re.compile(rf"\n({tags}){separator}(.*(?:\n(?!{any_tag}).*)*+)").findall

    def parse(record: str) -> Fields:
        found = Fields()
        for tag, text in find("\n" + record):
            for value in text.split("\n") if tag in listed else (text,):
                value = value.strip()
                if "  " in value or not value.isprintable():
                    value = " ".join(value.split())
                if value:
                    found.setdefault(tag, []).append(value)
        return found

    return parse


def without_lines(record: str, any_tag: str, unwanted: Callable[[str, str], bool]) -> str:
    """Return a record less the lines whose tag and text are `unwanted`."""
    starts = re.compile(rf"{any_tag}[ \t]*").match
    kept, opening, is_owed = [], "", False
    for line in record.split("\n"):
        if found := starts(line):
            opening, line, is_owed = found[0], line[found.end() :], True
        if not unwanted(opening[:2], line.strip()):
            kept.append(opening + line if is_owed else line)
            is_owed = False
    return "\n".join(kept)


def records(
    file: InputFile, first: str, last: str, any_tag: str, text_tag: str
) -> Iterator[tuple[str, str]]:
    """Yield each record up to its `last` tag, and the notes that follow it.

    A record usually opens with its `first` tag. One that has a `text_tag` earlier opens there.
    """
    opens, has_text = re.compile(rf"\n{first}"), re.compile(rf"\n{text_tag}").search
    any_field = re.compile(rf"\n{any_tag}").search
    waiting = ""
    for line, block in file.blocks(re.compile(rf"\n{last}")):
        end = -1 if block.endswith("\n") else block.rfind("\n")  # only the last block ends so
        # A file joined to one that has no last line end starts in the middle of a line.
        text = "\n" + block[:end].lstrip(" \t")
        starts = [found.start() for found in opens.finditer(text)]
        notes = text[: starts[0]] if starts else text
        if len(notes) > 3 and (field := any_field(notes)):
            if early := has_text(notes):
                if starts and has_text(text, starts[0]) and early[0] in text[starts[0] :]:
                    place = line + text.count("\n", 1, early.end())
                    raise file.error("a field stands outside any record", place)
                starts[:1] = [max(field.start(), notes.rfind("\n\n", 0, early.end()) + 1)]
            elif starts and (above := any_field(notes, max(notes.rfind("\n\n"), 0))):
                starts[0] = above.start() if notes[-1] != "\n" else starts[0]
        if waiting:
            yield waiting, text[: starts[0]] if starts else text
        for start, following in pairwise(starts):  # which lack their last tag
            yield text[start + 1 : following].rstrip(), ""
        waiting = text[starts[-1] + 1 :] if starts else ""
        if waiting and end < 0:
            place = line + text.count("\n", 1, starts[-1] + 1)
            raise file.error("the file is cut short: its last record has no ER line", place)
