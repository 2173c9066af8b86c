import { project, toPanel } from "../address.js";
import { get } from "../api.js";
import { empty, h, tag, withCode } from "../dom.js";
import { list } from "../list.js";
import { actor } from "../reversal.js";
import { count, moment } from "../words.js";

function row({ line, changes, more, guesses }) {
  const counts = { added: line.added, guessed: guesses, changed: line.updated, "forgotten or replaced": line.deleted };
  return [
    h("div.row", h("b", actor(line.what)), line.undone && tag("undone", "warn"),
      Object.entries(counts).map(([verb, n]) => n > 0 && tag(`${n.toLocaleString()} ${verb}`)),
      h("span.meta", [moment(line.at), line.author, line.run].filter(Boolean).join(" · ")),
      h("span.actions", !line.undone && h("a.button", { href: toPanel({ run: line.run }), "data-key": "Enter" }, line.what === "undo" ? "Redo…" : "Undo…"))),
    h("ul", changes.map(({ how, text, id }) => h("li", h("span.meta", `${how}: `), id ? h("a.text", { href: toPanel({ memory: id }) }, withCode(text)) : text)),
      more > 0 && h("li.meta", `and ${more.toLocaleString()} more`)),
  ];
}

export default {
  title: "Log",
  lead: "Every run that changed something, by you, by an agent or in the background. Undo shows its effect first.",
  open() {
    const { node, update } = list({
      load: (paging) => get("log", { project: project(), ...paging }),
      key: ({ line }) => line.run,
      row, isNews: true, size: 20,
      summary: ({ total }) => total > 0 && count(total, "run"),
      nothing: () => empty("Nothing has been changed yet."),
    });
    return { nodes: node, update };
  },
};
