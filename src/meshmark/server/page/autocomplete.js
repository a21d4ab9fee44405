// The box that adds a heading: a combobox over MeSH's headings, concepts and publication types.

import * as api from "./api.js";
import { el, fill, toast } from "./dom.js";
import { inTurn } from "./queue.js";

const KINDS = { concepts: "supplementary concept", "publication-types": "publication type" };

/** Whatever has exactly this name or term comes first, and otherwise headings do. */
async function lookUp(q) {
  const [headings, types, concepts] = await Promise.all([
    api.get("headings", { q }), api.get("publication-types"), api.get("concepts", { q, limit: 4 }),
  ]);
  const typed = q.toLowerCase();
  const at = (route) => (match) => ({ term: match.name, ...match, route });
  const found = [
    ...headings.map(at("headings")),
    ...types.filter(({ name }) => name.toLowerCase().startsWith(typed)).slice(0, 3).map(at("publication-types")),
    ...concepts.map(at("concepts")),
  ];
  const isExact = ({ term }) => term.toLowerCase() === typed;
  return found.sort((a, b) => isExact(b) - isExact(a));
}

export function autocomplete(input, list, add) {
  let matches = [];
  let active = 0;
  let search = Promise.resolve([]); // the latest one; answers to earlier ones are ignored

  function draw() {
    const open = input.value.trim() !== "";
    list.hidden = !open;
    input.setAttribute("aria-expanded", open);
    input.setAttribute("aria-activedescendant", open && matches.length ? `match-${active}` : "");
    const options = matches.map(({ name, term, route }, i) => {
      // Before the click takes the focus from the box, which would close the list.
      const onmousedown = (event) => (event.preventDefault(), take(Promise.resolve(matches), i));
      return el("li", { id: `match-${i}`, role: "option", "aria-selected": i === active, onmousedown },
        name, term !== name && el("small", {}, `for “${term}”`), KINDS[route] && el("small", {}, KINDS[route]));
    });
    const none = el("li", { class: "empty", role: "option", "aria-disabled": true }, "No heading has such a name or entry term.");
    fill(list, options.length ? options : none);
  }

  /** Enter may come before the answer does: it means the best match for what was typed. */
  function take(found, index) {
    const typed = input.value.trim();
    input.blur();
    inTurn(async () => {
      const match = (await found)[index];
      if (!match) throw new Error(`No heading matches “${typed}”.`);
      await add(match);
    });
  }

  input.oninput = async () => {
    const query = input.value.trim();
    const mine = (search = query ? lookUp(query) : Promise.resolve([]));
    active = 0;
    const found = await mine.catch((error) => (toast(error.message, true), []));
    if (mine !== search) return;
    matches = found;
    draw();
  };

  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && matches.length) {
      active = (active + step + matches.length) % matches.length;
      draw();
    } else if (event.key === "Enter" && input.value.trim()) take(search, active);
    else if (event.key === "Escape") input.blur();
    else return;
    event.preventDefault();
  };

  input.onblur = () => {
    if (!document.hasFocus()) return; // only another window came to the front
    input.value = "";
    [matches, search] = [[], Promise.resolve([])];
    draw();
  };
}
