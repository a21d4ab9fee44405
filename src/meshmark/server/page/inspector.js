// The chosen heading: why the model scored it, and where it stands in MeSH.

import { $, el, fill, link } from "./dom.js";
import { queued } from "./queue.js";

const MOST_REASONS = 8;

export function drawInspector({ descriptor }, heading, explanation, { swap, editSubheadings }) {
  if (!heading) {
    return fill($("inspector"), el("p", { class: "empty" }, "A heading's evidence and its place in MeSH appear here."));
  }
  const relatives = (label, headings) =>
    headings.length > 0 && line(label, el("div", { class: "relatives" }, headings.map(({ ui, name }) =>
      el("button", { "aria-label": `Swap in ${name}`, title: `Swap in for ${heading.name}`, onclick: queued(swap, ui) }, name))));
  fill($("inspector"),
    el("header", {},
      el("h2", {}, heading.name),
      el("span", { class: "muted" }, heading.ui),
      descriptor?.qualifiers.length > 0 &&
        el("button", { class: "quiet", "data-key": "subheadings", onclick: queued(editSubheadings) }, "Subheadings…"),
      descriptor && link(descriptor.url, "NLM's MeSH Browser ↗")),
    el("dl", {},
      line("Evidence", evidence(heading, explanation)),
      descriptor && [
        relatives("Broader", descriptor.broader),
        relatives("Narrower", descriptor.narrower),
        descriptor.places.length > 0 && line("Tree", descriptor.places.map((place) => path(place, heading))),
      ]));
  $("inspector").scrollTop = 0;
}

const line = (label, content) => [el("dt", {}, label), el("dd", {}, content)];

function evidence(heading, explanation) {
  if (heading.score === null && !explanation) return "Added in review.";
  if (heading.route === "publication-types") return "Judged from the wording of the whole text, and from its headings.";
  if (!explanation) return "This model gives no evidence for it.";
  const helping = (reasons, key) =>
    reasons.filter(({ weight }) => weight > 0).slice(0, MOST_REASONS).map((reason) => reason[key]);
  const joined = (tag, texts) => texts.map((text, i) => [i > 0 && ", ", el(tag, {}, text)]);
  const terms = new Map(explanation.passages.map(({ text }) => [text.toLowerCase(), text]));
  const [words, sources] = [helping(explanation.words, "word"), helping(explanation.sources, "source")];
  return [
    el("p", {},
      terms.size ? ["Matched ", joined("mark", [...terms.values()]), ". "] : "None of its terms is in the text. ",
      words.length > 0 && ["Words that counted: ", joined("u", words), "."]),
    sources.length > 0 && el("p", { class: "muted" }, `Sources, strongest first: ${sources.join(", ")}.`),
  ];
}

function path({ tree_number, category, ancestors }, heading) {
  const above = [category, ...ancestors.map(({ name }) => name)];
  return el("p", { class: "path" },
    above.map((name) => `${name} › `), el("strong", {}, heading.name), " ", el("code", {}, tree_number));
}
