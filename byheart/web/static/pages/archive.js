import { fields, project, toPanel } from "../address.js";
import { get } from "../api.js";
import { empty, h, marked, tag } from "../dom.js";
import { filters, searchBox } from "../filters.js";
import { list } from "../list.js";
import { speaker } from "../said.js";
import { count, moment } from "../words.js";

// As MOST_PASSAGES has it.
const MOST = 100;

const row = ({ passage, text, is_close }) => [
  h("a.text", { href: toPanel({ conversation: passage.id, mark: fields().q }), "data-key": "Enter" }, marked(text)),
  h("div.row", tag(speaker(passage), "strong"), is_close && tag("close in meaning"), h("span.meta", `${passage.project ?? "global"} · ${moment(passage.said_at)}`)),
];

function summary({ total, matches }) {
  if (!total) return null;
  if (matches === MOST) return `The best ${MOST} matches. Add a word to narrow them.`;
  return `${matches ? count(matches, "match", "matches") : "No passage has all these words"}${total > matches ? `, and ${count(total - matches, "is", "are")} close in meaning` : ""}.`;
}

export default {
  title: "Archive",
  lead: "What was said, word for word. Open a passage to read its conversation.",
  open() {
    const { node, update } = list({
      load: async (paging) => (fields().q?.trim() ? get("browse/archive", { project: project(), q: fields().q, ...paging }) : { items: [], total: 0 }),
      key: ({ passage }) => passage.id,
      row, summary, size: 20,
      nothing: () => empty(fields().q?.trim() ? "Nothing matches." : "Type an error, a command or a question."),
    });
    return { nodes: [filters(searchBox("Search what was said")), node], update };
  },
};
