// The state of the review on screen, and everything a person can do to it.

import * as api from "./api.js";
import { autocomplete } from "./autocomplete.js";
import { askSubheadings, showExport, showQuery } from "./dialogs.js";
import { $, el, fill, toast } from "./dom.js";
import { drawHeadings, shownHeadings } from "./headings.js";
import { drawInspector } from "./inspector.js";
import { drawList, drawProgress, PAGE } from "./list.js";
import { inTurn, queued } from "./queue.js";
import { drawText } from "./text.js";

const POLL_MS = 500;

const state = {
  model: null,
  review: null,
  order: localStorage.getItem("order") ?? "file",
  offset: 0, // of the list's page
  entry: null, // the article, with its headings and their verdicts
  place: null,
  candidates: [], // all that the model scored, with their evidence
  concepts: [], // those that it assigns, with theirs
  nearMissesOpen: false,
  chosen: null, // a heading's id
  descriptor: null, // its place in MeSH
};
let poll;

const reviewPath = () => `reviews/${state.review.id}`;
const entryPath = () => `${reviewPath()}/articles/${state.entry.position}`;
const headingOf = (ui) => shownHeadings(state).find((heading) => heading.ui === ui);

export async function showReview(id, position) {
  const arriving = state.review?.id !== id;
  state.model = await api.model();
  state.review = await api.get(`reviews/${id}`);
  if (arriving) {
    Object.assign(state, { entry: null, offset: 0 });
    $("list").open = matchMedia("(min-width: 1100px)").matches;
  }
  if (state.review.articles) await open(position ?? (await startingPosition()));
  else await refresh();
  document.title = `${state.review.name} · meshmark`;
  document.body.dataset.view = "review";
}

export function leaveReview() {
  clearTimeout(poll);
  state.review = state.entry = null;
}

async function startingPosition() {
  const [first] = await api.get(`${reviewPath()}/articles`, { order: state.order, limit: 1 });
  return (first.reviewed ? (await placeOf(first.position)).next_unreviewed : null) ?? first.position;
}

const placeOf = (position) => api.get(`${reviewPath()}/articles/${position}/place`, { order: state.order });

async function open(position) {
  if (position === null) return;
  const path = `${reviewPath()}/articles/${position}`;
  const [entry, candidates, concepts, place] = await Promise.all([
    api.get(path), api.get(`${path}/candidates`), api.get(`${path}/concepts`), placeOf(position),
  ]);
  const address = `#/${state.review.id}/${position + 1}`;
  // Unless the person has meanwhile set off for another page.
  if (location.hash.split("/")[1] === String(state.review.id)) history.replaceState(null, "", address);
  Object.assign(state, { entry, candidates, concepts, offset: place.rank - (place.rank % PAGE) });
  await choose(shownHeadings(state)[0]?.ui ?? null);
  await refresh();
  $("text").scrollTop = $("headings").scrollTop = document.documentElement.scrollTop = 0;
  if ($("list").open) $("articles").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

/** Bring the counts and the list up to date, again and again while the file is being indexed. */
async function refresh() {
  if (!state.review) return;
  clearTimeout(poll);
  const page = { order: state.order, offset: state.offset, limit: PAGE };
  state.review = await api.get(reviewPath());
  if (!state.entry && state.review.articles) return open(await startingPosition());
  const [summaries, place] = await Promise.all([
    api.get(`${reviewPath()}/articles`, page), state.entry && placeOf(state.entry.position),
  ]);
  state.place = place;
  drawProgress(state);
  drawList(state, summaries, (position) => queued(open, position));
  if (state.review.state === "indexing") poll = setTimeout(queued(refresh), POLL_MS);
}

function draw() {
  const { entry, chosen, candidates, concepts } = state;
  const explanation = [...candidates, ...concepts].find((candidate) => candidate.ui === chosen)?.explanation;
  drawText(entry, explanation);
  // A click that waited its turn is for the article that was then on screen, and no other.
  const here = (action) => (...values) => state.entry?.position === entry.position && action(...values);
  drawHeadings(state, { choose: here(choose), judge: here(judge), star: here(star), toggleNearMisses });
  drawInspector(state, headingOf(chosen), explanation, { swap: here(swap), editSubheadings });
  // A double click must not sign off the next article too.
  $("done").onclick = (event) => event.detail < 2 && inTurn(() => here(markReviewed)(!entry.reviewed));
  $("done").title = entry.reviewed ? "Mark as not reviewed" : "Accept all that is not rejected, and mark the article reviewed";
  const key = el("kbd", { "aria-hidden": true }, "D");
  fill($("done"), entry.reviewed ? "Reopen" : "Accept the rest", !entry.reviewed && key);
  $("done").classList.toggle("primary", !entry.reviewed);
}

async function choose(ui) {
  // A heading suggested by an earlier model may be gone from this one's vocabulary.
  if (headingOf(ui)?.route) state.descriptor = null;
  else if (ui !== state.descriptor?.ui) state.descriptor = ui && (await api.get(`headings/${ui}`).catch(() => null));
  state.chosen = ui;
  draw();
}

async function save(method, path, json) {
  try {
    state.entry = await api.call(method, entryPath() + path, { json });
  } catch (error) {
    throw new Error(`Not saved: ${error.message}`);
  }
}

async function decide(ui, decision, route = headingOf(ui)?.route ?? "headings") {
  const { verdict, major, qualifiers } = headingOf(ui) ?? {};
  // A near miss comes with the star and the subheadings that it was shown with.
  const shown = verdict === "near-miss" ? { major, qualifiers } : {};
  await save("PATCH", `/${route}/${ui}`, { ...shown, ...decision });
  await choose(ui);
}

/** Giving the same verdict again takes it back. */
const judge = (ui, verdict) => decide(ui, { verdict: headingOf(ui).verdict === verdict ? "open" : verdict });

const star = (ui) => !headingOf(ui).route && decide(ui, { verdict: "accepted", major: !headingOf(ui).major });

async function swap(to) {
  await save("POST", `/headings/${state.chosen}/swap`, { to });
  await choose(to);
  focusChosen();
}

function editSubheadings() {
  const { chosen, descriptor } = state;
  if (!descriptor?.qualifiers.length) return toast("This heading takes no subheadings.");
  askSubheadings(headingOf(chosen), descriptor.qualifiers, (qualifiers) =>
    inTurn(() => decide(chosen, { verdict: "accepted", qualifiers })));
}

async function toggleNearMisses() {
  state.nearMissesOpen = !state.nearMissesOpen;
  const shown = shownHeadings(state);
  const first = shown.find((heading) => heading.verdict === "near-miss");
  await choose((first ?? headingOf(state.chosen) ?? shown[0])?.ui ?? null);
  if (!first) return;
  $("headings").lastChild.scrollIntoView({ block: "nearest" });
  focusChosen();
}

const focusChosen = () => document.activeElement === $("add") || $("headings").querySelector(".chosen .name")?.focus();

const neighbour = (step) => {
  const shown = shownHeadings(state);
  return shown[shown.findIndex((heading) => heading.ui === state.chosen) + step]?.ui ?? state.chosen;
};

async function move(step) {
  await choose(neighbour(step));
  focusChosen();
}

async function judgeAndMove(verdict) {
  const following = neighbour(1);
  if (verdict === "accepted" || headingOf(state.chosen).verdict !== "near-miss") await decide(state.chosen, { verdict });
  await choose(following);
  focusChosen();
}

async function markReviewed(reviewed) {
  await save("PATCH", "", { reviewed });
  const following = reviewed ? (await placeOf(state.entry.position)).next_unreviewed : null;
  if (following !== null) return open(following);
  draw();
  await refresh();
  if (reviewed && state.review.state !== "indexing") toast("Every article is reviewed and ready to export.");
}

async function turnPage(step) {
  state.offset = Math.max(0, state.offset + step * PAGE);
  await refresh();
  $("articles").scrollTop = 0;
}

async function reorder(order) {
  state.order = order;
  localStorage.setItem("order", order);
  if (state.entry) await open(await startingPosition());
}

const onEntry = (action) => () => inTurn(() => state.entry && action());
const onHeading = (action) => onEntry(() => state.chosen && action());

export const commands = {
  down: onHeading(() => move(1)),
  up: onHeading(() => move(-1)),
  accept: onHeading(() => judgeAndMove("accepted")),
  reject: onHeading(() => judgeAndMove("rejected")),
  undecide: onHeading(() => headingOf(state.chosen).verdict !== "near-miss" && decide(state.chosen, { verdict: "open" })),
  star: onHeading(() => star(state.chosen)),
  subheadings: onHeading(editSubheadings),
  tree: onHeading(() => $("inspector").querySelector(".relatives button")?.focus()),
  add: () => $("add").focus(),
  nearMisses: onEntry(toggleNearMisses),
  done: onEntry(() => markReviewed(true)),
  next: onEntry(() => open(state.place.next)),
  previous: onEntry(() => open(state.place.previous)),
  query: onEntry(() => showQuery(state)),
  export: onEntry(async () => showExport(await api.get(reviewPath()))),
};

$("next").onclick = commands.next;
$("previous").onclick = commands.previous;
$("show-query").onclick = commands.query;
$("show-export").onclick = commands.export;
$("earlier").onclick = queued(turnPage, -1);
$("later").onclick = queued(turnPage, 1);
$("order").value = state.order;
$("order").onchange = () => inTurn(() => reorder($("order").value));

autocomplete($("add"), $("matches"), async ({ ui, route }) => {
  await decide(ui, { verdict: "accepted" }, route);
  focusChosen();
});
