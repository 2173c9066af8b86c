import { fields, project, toPage } from "../address.js";
import { get } from "../api.js";
import { notes, write } from "../changes.js";
import { button, empty, h, withCode } from "../dom.js";
import { editMemory } from "../editors.js";
import { filters, searchBox } from "../filters.js";
import { select } from "../form.js";
import { step } from "../keys.js";
import { list } from "../list.js";
import { change, link, marks, shown } from "../memory.js";
import { inOrder, quote } from "../said.js";
import { count, memories, quoted } from "../words.js";

// The question, then for accepting and for rejecting: what the button does, and what was done.
const KINDS = {
  conflict: ["Which one holds?"],
  candidate: ["Worth keeping?", ["keep", "Kept"], ["forget", "Forgot"]],
  stale: ["Still true?", ["still true", "Confirmed"], ["forget", "Forgot"]],
  rule: ["Make it a rule?", ["make a rule", "Made a rule of"], ["keep, but not as a rule", "Kept as no more than a memory:"]],
  global: ["For every project?", ["make global", "Made global"], ["leave", "Left in its projects:"]],
};
const QUOTES_SHOWN = 4;

const ids = (item) => [item.id, ...item.others.map(({ id }) => id)];
const key = (item) => [item.kind, ...ids(item)].join(":");
const answer = (item, accept, id = item.id) => ({ id, accept, kind: item.kind, others: ids(item).filter((other) => other !== id) });

const label = (accept, does) => `${accept ? "Accept" : "Reject"}: ${does}`;
const answered = new Set();

function post(items, answers, says, note) {
  for (const item of items) answered.add(key(item));
  return write("POST", "review", { answers, was: shown(items.flatMap((item) => [item.memory, ...item.others])) }, { says, note, about: items.map(key) });
}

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
  const settle = (given, says, note) => once(() => post([item], [given], says, note));
  const forget = () => change("forget", [item.memory]);
  const [question, yes, no] = KINDS[item.kind], title = h("h2.question", question);
  if (item.kind === "conflict") {
    const sides = [item.memory, item.others[0]];
    const keep = (memory, i) => settle(answer(item, true, memory.id), `Kept ${quoted(memory.text)}, and retired ${quoted(sides[1 - i].text)}.`, `Kept the ${i ? "second" : "first"}.`);
    return [title, h("p.meta", "These seem to disagree. The one that you keep replaces the other."),
      h("div.pair", sides.map((memory, i) => side(item, memory, button("button.primary", "Keep this one", `${i + 1}`, keep(memory, i))))),
      h("div.row.answers", button("button", "Keep both", "b", settle(answer(item, false), "Kept both.", "Kept both.")))];
  }
  const reply = (spec, [does, done], letter, accept) =>
    button(spec, label(accept, does), letter, settle(answer(item, accept), `${done} ${quoted(item.memory.text)}.`, accept ? "Accepted." : "Rejected."));
  return [title, ["rule", "global"].includes(item.kind) && h("p.meta", withCode(item.reason)), [item.memory, ...item.others].map((memory) => side(item, memory)),
    h("div.row.answers", reply("button.primary", yes, "a", true), reply("button", no, "r", false),
      item.kind !== "global" && button("button", "Edit", "e", () => editMemory(item.memory, [key(item)])),
      item.kind === "rule" && button("button", "Forget it", "f", once(forget)))];
}

// Answers to different questions never share a button or a key.
const picks = {
  value: (item) => (item.kind === "conflict" ? null : item),
  actions: (chosen) => Object.keys(KINDS).flatMap((kind) => {
    const items = chosen.filter((item) => item.kind === kind), isAll = items.length === chosen.length;
    return items.length ? [true, false].map((accept) => {
      const [does, done] = KINDS[kind][accept ? 1 : 2];
      const send = () => post(items, items.map((item) => answer(item, accept)), `${done} ${memories(items.length)}.`, accept ? "Accepted." : "Rejected.");
      return [`${label(accept, does)} (${items.length})`, isAll ? (accept ? "a" : "r") : null, send];
    }) : [];
  }),
};

function summary({ total, behind }) {
  const done = [...answered].filter((name) => notes.has(name)).length;
  return [
    total > 0 && `${total.toLocaleString()} waiting. `,
    done > 0 && h("b", `You have answered ${done.toLocaleString()}.`),
    total > 0 && behind > 0 && [h("br"), `${count(behind, "weaker guess moves", "weaker guesses move")} up as you answer. No agent is given a guess, so stop when you like.`]];
}

export default {
  title: "Review",
  lead: "What byheart will not decide without you. One key answers each, and any answer can be undone.",
  open() {
    const { node, update } = list({
      load: (paging) => get("review", { project: project(), q: fields().q, kind: fields().kind, ...paging }),
      key, row, picks, summary, isAQueue: true, left: "No longer waiting.",
      nothing: () => empty(fields().q || fields().kind ? "Nothing like that waits." : "Nothing waits for you.", h("a", { href: toPage("memories") }, "Look through what is kept.")),
    });
    const kinds = { "": "Every question", ...Object.fromEntries(Object.entries(KINDS).map(([kind, [question]]) => [kind, question])) };
    return { nodes: [filters(searchBox("Search what waits"), select("kind", "Question", kinds)), node], update, startsOnARow: true };
  },
};
