// What was said: quotes, and the conversations that they stand in.
import { toPanel } from "./address.js";
import { get } from "./api.js";
import { button, h } from "./dom.js";
import { capital, count, moment } from "./words.js";

const SPEAKERS = { person: "You", assistant: "The agent", tool: "A tool", document: "A document" };
const STEP = 30;
const LONGEST_MARK = 200;

export const speaker = ({ speaker: who }) => SPEAKERS[who] ?? capital(who);

// The one that gave the memory its words, and then the latest first.
export function inOrder(quotes) {
  const [first, ...later] = quotes.filter((said) => said.quote);
  return first ? [first, ...later.sort((a, b) => new Date(b.said_at) - new Date(a.said_at))] : [];
}

export function quote(said) {
  const href = toPanel({ conversation: said.turn, mark: [...said.quote].slice(0, LONGEST_MARK).join("") });
  return h("div.said",
    h("blockquote.here", `“${said.quote}”`),
    h("p.meta", [speaker(said), moment(said.said_at), said.source.agent, said.outworded && "before an agent reworded the memory"].filter(Boolean).join(" · "),
      said.turn && [" · ", h("a", { href }, "conversation")]));
}

// The whole `mark` where the text has it, or else each of its words.
function highlighted(text, mark) {
  const escaped = (words) => words.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const words = text.toLowerCase().includes(mark.toLowerCase()) ? [mark] : mark.split(/[\s"*]+/).filter((word) => word.length > 2);
  return mark && words.length ? text.split(new RegExp(`(${words.map(escaped).join("|")})`, "i")).map((piece, i) => (i % 2 ? h("mark", piece) : piece)) : text;
}

export const passage = (said, mark = "", isHere = false) =>
  h(isHere ? "div.turn.here" : "div.turn", { "data-speaker": said.speaker }, h("p.meta", `${speaker(said)} · ${moment(said.said_at)}`), h("p.lines", highlighted(said.text, mark)));

export async function conversation(id, { mark = "" }) {
  const path = `conversations/${encodeURIComponent(id)}`, first = await get(path, { limit: STEP });
  const turns = (items) => items.map((said) => passage(said, first.here.includes(said.id) ? mark : "", first.here.includes(said.id)));

  function more(label, from, to, isEarlier) {
    if (from >= to) return null;
    const [offset, limit] = [isEarlier ? Math.max(from, to - STEP) : from, Math.min(STEP, to - from)];
    const node = button("button", `${label} (${(to - from).toLocaleString()})`, null, async () => {
      const added = turns((await get(path, { offset, limit })).items);
      const next = isEarlier ? more(label, from, offset, true) : more(label, offset + limit, to, false);
      node.replaceWith(...(isEarlier ? [next, ...added] : [...added, next]).filter(Boolean));
      (next ?? document.querySelector("#panel")).focus({ preventScroll: true });
    });
    return node;
  }

  const [{ project, source, origin } = { source: {} }] = first.items;
  return [
    h("h2", "The conversation"),
    h("p.meta", [project, source.agent, !source.session && origin, count(first.total, "passage")].filter(Boolean).join(" · ")),
    more("Earlier", 0, first.offset, true), turns(first.items), more("Later", first.offset + first.items.length, first.total, false),
  ];
}
