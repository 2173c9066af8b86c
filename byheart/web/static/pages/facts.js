import { fields, project } from "../address.js";
import { get } from "../api.js";
import { write } from "../changes.js";
import { action, button, empty, h } from "../dom.js";
import { addFact, editMemory } from "../editors.js";
import { filters, searchBox } from "../filters.js";
import { list } from "../list.js";
import { change, link, standing } from "../memory.js";
import { count, day, isAhead, quoted } from "../words.js";

function row(memory) {
  const { id, text, fact: { subject, predicate, object }, said_at: from, retired_at: to } = memory;
  const holds = !isAhead(from) && (!to || isAhead(to));
  const end = () => write("POST", `${id}/end`, {}, { says: `Closed ${quoted(text)}.`, about: [id] });
  return [
    link(id, object === text ? [h("span.meta", `${subject} ${predicate}: `), text] : [`${subject} ${predicate} `, h("b", object)]),
    ![object, `${subject} ${predicate} ${object}`].includes(text) && h("blockquote", text),
    h("div.row", standing(memory), h("span.meta", `${day(from)} ${to ? `to ${day(to)}` : holds ? "to now" : "onwards"} · ${memory.project ?? "global"}`),
      h("span.actions",
        holds && [action("It has changed", "c", () => addFact(memory)), action("No longer true", "t", end)],
        !holds && !isAhead(from) && action("Restore", "b", () => change("restore", [memory])),
        action("Edit", "e", () => editMemory(memory)),
        action("Forget", "f", () => change("forget", [memory])))),
  ];
}

export default {
  title: "Facts",
  lead: "What was true, and when. A new value closes the one before it.",
  open() {
    const { node, update } = list({
      load: (paging) => get("facts", { project: project(), q: fields().q, ...paging }),
      key: ({ id }) => id,
      row,
      summary: ({ total }) => total > 0 && count(total, "fact"),
      nothing: () => empty(fields().q ? "Nothing matches." : "No facts yet. One is a subject, a predicate and an object, such as: staging, listens on, 6432."),
    });
    return { nodes: [filters(searchBox("Search facts")), node], buttons: button("button.primary", "Add a fact", "n", () => addFact()), update };
  },
};
