// The review's progress, and one page of its articles.

import { $, counted, el, fill, number, percent } from "./dom.js";

export const PAGE = 50;

const STATUSES = { "title-only": "Title only", "no-text": "No text", "not-english": "Not English", "out-of-scope": "Not biomedical" };

export function drawProgress({ review, entry, place }) {
  const indexing = review.state === "indexing";
  $("review-name").textContent = review.name;
  $("review-count").textContent = `${number(review.reviewed)} of ${number(review.articles)} reviewed`;
  Object.assign($("review-progress"), { max: review.articles || 1, value: review.reviewed });
  $("review").classList.toggle("single", !indexing && review.articles === 1);
  $("review").classList.toggle("waiting", !entry);
  $("previous").disabled = (place?.previous ?? null) === null;
  $("next").disabled = (place?.next ?? null) === null;

  const notice = $("review-notice");
  const articles = counted(review.articles, "article");
  notice.hidden = review.state === "ready" && !review.warnings.length;
  notice.classList.toggle("error", review.state === "failed");
  const faults = [review.error && `Only ${articles} could be read. ${review.error}`, ...review.warnings.map((w) => `Note: ${w}`)];
  if (!indexing) fill(notice, el("div", {}, faults.map((fault) => fault && el("p", {}, fault))));
  else if (notice.querySelector("progress")) notice.lastChild.textContent = `Indexing: ${articles} so far`;
  else fill(notice, el("progress", { "aria-label": "Indexing" }), `Indexing: ${articles} so far`);
}

let drawn;

export function drawList({ review, entry, offset }, summaries, opener) {
  const end = offset + summaries.length;
  $("page-range").textContent = `${number(Math.min(offset + 1, end))}–${number(end)} of ${number(review.articles)}`;
  $("earlier").disabled = offset === 0;
  $("later").disabled = end >= review.articles;
  // A button that is replaced while it is being pressed loses the click.
  const content = JSON.stringify([entry?.position, summaries]);
  if (content === drawn) return;
  drawn = content;
  fill($("articles"), summaries.map(({ position, title, status, certainty, reviewed }) =>
    el("li", {},
      el("button", { "aria-current": position === entry?.position, "data-key": position, onclick: opener(position) },
        el("span", { class: "title" }, title || "Untitled"),
        el("span", { class: "muted" },
          number(position + 1),
          certainty > 0 && ` · ${percent(certainty)} certain`,
          STATUSES[status] && ` · ${STATUSES[status]}`,
          reviewed && el("span", { class: "reviewed" }, "Reviewed"))))));
}
