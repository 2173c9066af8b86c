// One memory: its words, its marks, and what can be done to it.
import { toPanel } from "./address.js";
import { write } from "./changes.js";
import { action, h, marked, tag } from "./dom.js";
import { editMemory } from "./editors.js";
import { day, isAhead, memories, quoted } from "./words.js";

const isLive = ({ status, retired_at: end }) => ["active", "candidate"].includes(status) || (status === "superseded" && isAhead(end));
// A closed fact is still part of its line.
const isKept = (memory) => isLive(memory) || (memory.fact && memory.status !== "forgotten");
export const link = (id, text) => h("a.text", { href: toPanel({ memory: id }), "data-key": "Enter" }, text);

export function standing(memory) {
  if (memory.fact && memory.status !== "forgotten") {
    if (isAhead(memory.said_at)) return tag(`from ${day(memory.said_at)}`, "warn");
    if (memory.retired_at && isAhead(memory.retired_at)) return tag(`holds until ${day(memory.retired_at)}`, "good");
    return memory.retired_at ? tag("closed") : tag("holds", "good");
  }
  return memory.status !== "active" && tag(memory.status, "warn");
}

export function marks(memory) {
  const watches = memory.blocks ? "blocks" : memory.asks ? "asks before" : "reminds before";
  return [
    tag(memory.rule ? "rule" : memory.fact ? "fact" : memory.derived ? "derived" : memory.category, "strong"),
    standing(memory),
    memory.stale && tag(`stale: ${memory.stale}`, "warn"),
    memory.noted_by.length > 0 && tag(`noted by ${memory.noted_by.join(" and ")}`, "warn"),
    memory.pinned && tag("pinned"),
    memory.rule && memory.command && tag(`${watches} ${memory.command}`, "warn"),
    memory.branch && tag(`only on ${memory.branch}`),
    (memory.shared_file || memory.scope === "group") && tag("shared"),
    memory.times_said > 1 && tag(`said in ${memory.times_said} sessions`),
    h("span.meta", `${memory.project ?? "global"} · ${day(memory.said_at)}`),
  ];
}

const plainly = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// `text` and `elsewhere` are a search's marked pieces.
export function card(memory, { text = [memory.text], elsewhere = [], is_close = false } = {}) {
  const quote = memory.evidence && plainly(memory.evidence) !== plainly(memory.text) && memory.evidence;
  return [
    link(memory.id, marked(text)),
    elsewhere.length > 0 ? h("blockquote", marked(elsewhere)) : quote && h("blockquote", `“${quote}”`),
    h("div.row", is_close && tag("close in meaning"), marks(memory), memory.detail && h("a.meta", { href: toPanel({ memory: memory.id }) }, "more"), h("span.actions", actions(memory))),
  ];
}

const named = (some) => (some.length === 1 ? quoted(some[0].text) : memories(some.length));
const DONE = {
  forget: (what) => `Forgot ${what}.`,
  restore: (what) => `Restored ${what}.`,
  pin: (what) => `Pinned ${what}.`,
  unpin: (what) => `Unpinned ${what}.`,
  move: (what) => `Made ${what} global.`,
};
const NOTES = { forget: "Forgotten.", restore: "Restored.", pin: "Pinned.", unpin: "Unpinned.", move: "Global now." };

// The server refuses an action if one of these has been reworded since.
export const shown = (some) => Object.fromEntries(some.filter(({ text }) => text).map(({ id, text }) => [id, text]));

function accept(some) {
  const answers = some.map(({ id }) => ({ id, accept: true, kind: "candidate" }));
  return write("POST", "review", { answers, was: shown(some) }, { says: ({ items }) => `Kept ${named(items)}.`, note: "Kept.", about: some.map(({ id }) => id) });
}

export function change(verb, some) {
  const ids = some.map(({ id }) => id);
  const says = ({ items }) => DONE[verb](named(items));
  return write("POST", "change", { ids, action: verb, was: shown(some) }, { says, note: NOTES[verb], about: ids });
}

// [label, key, function] for each action that fits some of them. It is done to those alone.
export function changesFor(some) {
  const live = some.filter(isLive), isPinned = live.every((memory) => memory.pinned);
  const fitting = [
    ["Accept", "a", "accept", some.filter((memory) => memory.status === "candidate")],
    [isPinned ? "Unpin" : "Pin", "p", isPinned ? "unpin" : "pin", live.filter((memory) => memory.pinned === isPinned && (isPinned || !memory.rule))],
    ["Make global", "g", "move", live.filter((memory) => memory.project)],
    ["Restore", "b", "restore", some.filter((memory) => !isLive(memory) && !(memory.fact && memory.status === "superseded" && some.length > 1))],
    ["Forget", "f", "forget", some.filter(isKept)],
  ];
  return fitting.filter(([, , , those]) => those.length)
    .map(([label, key, verb, those]) => [those.length < some.length ? `${label} ${those.length.toLocaleString()}` : label, key, () => (verb === "accept" ? accept(those) : change(verb, those))]);
}

export function actions(memory) {
  return [
    isKept(memory) && action("Edit", "e", () => editMemory(memory)),
    changesFor([memory]).map(([label, key, work]) => action(label, key, work)),
  ];
}
