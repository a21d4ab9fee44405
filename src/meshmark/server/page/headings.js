// An article's headings in MEDLINE's three groups, its concepts and types, and the near misses.

import { $, el, fill, percent } from "./dom.js";
import { queued } from "./queue.js";

const NEAR_MISSES = 12;

/** Concepts and types are judged as headings are, at a `route` of their own. */
const labels = (judged, route) => judged.map((label) => ({ ...label, route, qualifiers: [] }));

function groups({ entry, model }) {
  const isTag = (heading) => model.check_tags.includes(heading.ui);
  const majors = entry.headings.filter((heading) => heading.major);
  const others = entry.headings.filter((heading) => !heading.major);
  return [
    ["Major topics", majors],
    [majors.length ? "Other headings" : "Headings", others.filter((heading) => !isTag(heading))],
    ["Check tags", others.filter(isTag)],
    ["Supplementary concepts", labels(entry.concepts, "concepts")],
    ["Publication types", labels(entry.publication_types, "publication-types")],
  ].filter(([, headings]) => headings.length);
}

function nearMisses({ entry, candidates }) {
  return candidates
    .filter(({ ui }) => !entry.headings.some((heading) => heading.ui === ui))
    .slice(0, NEAR_MISSES)
    .map((candidate) => ({ ...candidate, verdict: "near-miss" }));
}

/** The headings from the top of the screen to the bottom. */
export const shownHeadings = (state) =>
  [...groups(state).flatMap(([, headings]) => headings), ...(state.nearMissesOpen ? nearMisses(state) : [])];

export function drawHeadings(state, actions) {
  const list = (label, headings) =>
    el("ul", { "aria-label": label }, headings.map((heading) => row(state, heading, actions)));
  const count = (headings) => el("span", { class: "count" }, String(headings.length));
  const misses = nearMisses(state);
  const toggle = { "aria-expanded": state.nearMissesOpen, "data-key": "near", onclick: queued(actions.toggleNearMisses) };
  fill($("headings"),
    !state.entry.headings.length && el("p", { class: "empty" }, "No headings yet. Add one above."),
    groups(state).map(([label, headings]) => [el("h3", {}, label, count(headings)), list(label, headings)]),
    misses.length > 0 && [
      el("h3", {}, el("button", toggle, "Near misses", count(misses))),
      state.nearMissesOpen && list("Near misses", misses),
    ]);
}

function row({ entry, chosen, model }, heading, { choose, judge, star }) {
  const { ui, name, score, major, qualifiers } = heading;
  const verdict = entry.reviewed && heading.verdict === "open" ? "accepted" : heading.verdict;
  const button = (kind, label, pressed, onclick, disabled = false) =>
    el("button", {
      class: `quiet icon ${kind}`, title: label, "aria-label": `${label}: ${name}`,
      "aria-pressed": pressed, "data-key": `${kind} ${ui}`, onclick, disabled,
    }, el("i"));
  const isMiss = verdict === "near-miss";
  return el("li", { class: `${verdict} ${ui === chosen ? "chosen" : ""}` },
    button("star", "Major topic", Boolean(major), queued(star, ui), Boolean(heading.route) || model.never_major.includes(ui)),
    el("button", { class: "name", "aria-current": ui === chosen, "data-key": ui, onclick: queued(choose, ui) },
      el("span", {}, name),
      qualifiers.length > 0 && el("small", {}, qualifiers.map((qualifier) => [el("i", {}, `/${qualifier}`), " "]))),
    score === null
      ? el("span", { class: "score" }, "added")
      : el("span", { class: "score", title: "Confidence" },
        percent(score), el("progress", { value: score, "aria-hidden": true })),
    button(isMiss ? "add" : "accept", isMiss ? "Add" : "Accept", verdict === "accepted", queued(judge, ui, "accepted")),
    button("reject", "Reject", verdict === "rejected", queued(judge, ui, "rejected"), isMiss));
}
