import { fields, toPage } from "../address.js";
import { get } from "../api.js";
import { button, code, empty, h } from "../dom.js";
import { addMemory, CATEGORIES } from "../editors.js";
import { filters, searchBox } from "../filters.js";
import { select } from "../form.js";
import { list } from "../list.js";
import { card, changesFor } from "../memory.js";
import { count, memories } from "../words.js";

const STATUSES = { "": "Active", candidate: "Candidate", superseded: "Superseded", forgotten: "Forgotten", all: "All" };
const SORTS = {
  "": "Everything", own: "Not global", global: "Global", repeated: "Said more than once", pinned: "Pinned", stale: "Stale",
  secondhand: "By agents and other tools", shared: "Shared", at_risk: "About to be forgotten", derived: "Derived notes",
};

function asked() {
  const { project, q, category, status, only } = fields();
  return { project, q, category, status, only };
}

function summary({ total, matches }) {
  if (!fields().q?.trim()) return total > 0 && memories(total);
  const close = total - matches;
  return [matches ? count(matches, "match", "matches") : "No memory has these words", close > 0 && `, and ${count(close, "is", "are")} close in meaning`, ". ",
    h("a", { href: toPage("archive", { q: fields().q }) }, "Search the archive")];
}

function remark(chosen) {
  const global = chosen.filter((memory) => !memory.project).length;
  return fields().project && global > 0 && h("span.warn", `${global.toLocaleString()} of them global`);
}

function nothing() {
  const { project, q, ...filtered } = asked();
  if (!q && !Object.values(filtered).some(Boolean)) return empty("No memories yet. Add one, or learn from your transcripts with", code("byheart curate --auto"));
  return empty("Nothing matches.", filtered.status !== "all" && h("a", { href: toPage("memories", { q, status: "all" }) }, "Look in every status."));
}

export default {
  title: "Memories",
  lead: "Open one to see the words that it came from, and what it replaced.",
  open() {
    const { node, update } = list({
      load: (paging) => get("browse", { ...asked(), ...paging }),
      key: ({ memory }) => memory.id,
      row: (found) => card(found.memory, found),
      summary, nothing,
      picks: { value: ({ memory }) => memory, actions: changesFor, remark, everything: async () => (await get("browse/all", asked())).map((one) => [one.id, one]) },
    });
    const controls = filters(searchBox("Search memories"), select("status", "Status", STATUSES), select("category", "Category", { "": "Any category", ...CATEGORIES }), select("only", "Narrow to", SORTS));
    return { nodes: [controls, node], buttons: button("button.primary", "Add a memory", "n", addMemory), update };
  },
};
