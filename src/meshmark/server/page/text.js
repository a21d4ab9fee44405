// The title and abstract, with the chosen heading's evidence lit.

import { $, el, fill, link } from "./dom.js";

const NOTES = {
  "title-only": "There is no abstract, so the headings rest on the title alone.",
  "no-text": "This record has no text to index. You can still add headings.",
  "out-of-scope": "This text does not look biomedical, so no headings were suggested. The near misses show what it would have had.",
  "not-english": "This text does not look like English, so no headings were suggested. You can still add them.",
};

export function drawText(entry, explanation) {
  const { title, abstract, journal, year, pmid, doi } = entry.article;
  const words = pattern(explanation?.words.filter(({ weight }) => weight > 0).map(({ word }) => word) ?? []);
  const lit = (field) =>
    withEvidence(entry.article[field], explanation?.passages.filter((p) => p.field === field) ?? [], words);
  const source = [
    [journal, year].filter(Boolean).join(", "),
    pmid && link(`https://pubmed.ncbi.nlm.nih.gov/${encodeURIComponent(pmid)}/`, `PMID ${pmid}`),
    doi && `doi:${doi}`,
  ];
  fill($("text"),
    el("p", { class: "source muted" },
      entry.reviewed && el("span", { class: "reviewed" }, "Reviewed"),
      source.filter(Boolean).map((part) => el("span", {}, part))),
    el("h2", {}, title ? lit("title") : "Untitled"),
    NOTES[entry.status] && el("p", { class: "notice" }, NOTES[entry.status]),
    abstract && el("p", { class: "abstract" }, lit("abstract")));
}

/** Matches any of these words or phrases, whole, in one group. */
function pattern(phrases) {
  const LETTER = "[\\p{L}\\p{N}]";
  const sources = phrases.map((phrase) => phrase.match(/[\p{L}\p{N}]+/gu)?.join("[\\s-]+")).filter(Boolean);
  const longestFirst = sources.sort((a, b) => b.length - a.length).join("|");
  return new RegExp(`(?<!${LETTER})(${longestFirst || "(?!)"})(?!${LETTER})`, "iu");
}

/** Passages that matched a term are marked; other words that counted are underlined. */
function withEvidence(text, passages, words) {
  const characters = [...text]; // the offsets count code points, not UTF-16 units
  const slice = (start, end) => characters.slice(start, end).join("");
  const underlined = (part) => part.split(words).map((piece, i) => (i % 2 ? el("u", {}, piece) : piece));
  const parts = [];
  let done = 0;
  for (const { start, end } of passages.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= done) continue;
    parts.push(underlined(slice(done, start)), el("mark", {}, slice(Math.max(start, done), end)));
    done = end;
  }
  return [parts, underlined(slice(done))];
}
