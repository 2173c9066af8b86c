import { project, toPage } from "../address.js";
import { get } from "../api.js";
import { write } from "../changes.js";
import { button, empty, h, withCode } from "../dom.js";
import { editMemory } from "../editors.js";
import { step } from "../keys.js";
import { list } from "../list.js";
import { change, link, marks } from "../memory.js";
import { inOrder, quote } from "../said.js";
import { count, quoted } from "../words.js";

// The question, then for accepting and for rejecting: the button, and what was done.
const KINDS = {
  candidate: ["Worth keeping?", ["Accept", "Kept"], ["Reject", "Dropped"]],
  stale: ["Still true?", ["Accept", "Confirmed"], ["Reject", "Forgot"]],
  rule: ["Make it a rule?", ["Accept", "Made a rule of"], ["Reject", "Made no rule of"]],
  global: ["For every project?", ["Accept", "Made global"], ["Reject", "Left in its projects"]],
  conflict: ["Which one holds?"],
};
const QUOTES_SHOWN = 4;

const ids = (item) => [item.id, ...item.others.map(({ id }) => id)];
const key = (item) => [item.kind, ...ids(item)].join(":");
const answer = (item, accept, id = item.id) => ({ id, accept, kind: item.kind, others: ids(item).filter((other) => other !== id) });

function side(item, memory, buttons) {
  const said = inOrder(item.said[memory.id]);
  return h("div.side",
    link(memory.id, withCode(memory.text)),
    h("div.row", marks(memory)),
    said.slice(0, QUOTES_SHOWN).map(quote),
    said.length > QUOTES_SHOWN && h("details", h("summary", `Said ${count(said.length - QUOTES_SHOWN, "more time")}`), said.slice(QUOTES_SHOWN).map(quote)),
    buttons && h("div.row.answers", buttons));
}

function row(item, node) {
  // After a key the focus moves on at once, so that the next need not wait. Under a pointer nothing may scroll.
  const once = (work) => async ({ detail: clicks }) => {
    node.classList.add("busy");
    if (!clicks) step(1, node);
    await work().catch((error) => { node.classList.remove("busy"); throw error; });
  };
  const settle = (given, says, note) => once(() => write("POST", "review", { answers: [given] }, { says, note, about: [key(item)] }));
  const forget = () => change("forget", [item.memory]);
  const [question, yes, no] = KINDS[item.kind], title = h("h2.question", question);
  if (item.kind === "conflict") {
    const sides = [item.memory, item.others[0]];
    const keep = (memory, i) => settle(answer(item, true, memory.id), `Kept ${quoted(memory.text)}, and retired ${quoted(sides[1 - i].text)}.`, `Kept the ${i ? "second" : "first"}.`);
    return [title, h("p.meta", "These seem to disagree. The one that you keep replaces the other."),
      h("div.pair", sides.map((memory, i) => side(item, memory, button("button.primary", "Keep this one", `${i + 1}`, keep(memory, i))))),
      h("div.row.answers", button("button", "Keep both", "b", settle(answer(item, false), "Kept both.", "Kept both.")))];
  }
  const reply = (spec, [label, done], letter, accept) =>
    button(spec, label, letter, settle(answer(item, accept), `${done} ${quoted(item.memory.text)}.`, accept ? "Accepted." : "Rejected."));
  return [title, [item.memory, ...item.others].map((memory) => side(item, memory)),
    h("div.row.answers", reply("button.primary", yes, "a", true), reply("button", no, "r", false),
      button("button", "Edit", "e", () => editMemory(item.memory, [key(item)])),
      item.kind === "rule" && button("button", "Forget it", "f", once(forget)), h("span.meta", withCode(item.reason)))];
}

const picks = {
  value: (item) => (item.kind === "conflict" ? null : item),
  actions: (items) => [["Accept", "a", true], ["Reject", "r", false]].map(([label, letter, accept]) => [label, letter, () =>
    write("POST", "review", { answers: items.map((item) => answer(item, accept)) }, { says: `${label}ed ${count(items.length, "item")}.`, note: `${label}ed.`, about: items.map(key) })]),
};

export default {
  title: "Review",
  lead: "What byheart will not decide without you. One key answers each, and any answer can be undone.",
  open() {
    const { node, update } = list({
      load: (paging) => get("review", { project: project(), ...paging }),
      key, row, picks, isAQueue: true, left: "No longer waiting.",
      summary: ({ total, behind }) => total > 0 && `${total.toLocaleString()} waiting${behind ? `, and ${count(behind, "weaker guess moves", "weaker guesses move")} up as you answer. No agent is given a guess.` : ""}`,
      nothing: () => empty("Nothing waits for you.", h("a", { href: toPage("memories") }, "Look through what is kept.")),
    });
    return { nodes: node, update, startsOnARow: true };
  },
};
