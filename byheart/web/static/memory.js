// One memory: its card, its editor and its receipt.
import { api, change, day, h, moment, openDialog, refresh, toast } from "./dom.js";

const withCode = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));

// As Action.word has it.
const word = (action) => (["withdrawn", "pruned", "expired"].includes(action) ? "forgotten" : action);

export function tags(memory) {
  return [
    h("span.tag.strong", memory.rule ? "rule" : memory.category),
    memory.status !== "active" && h("span.tag.warn", memory.status),
    memory.stale && h("span.tag.warn", memory.stale),
    memory.noted_by.length > 0 && h("span.tag.warn", `noted by ${memory.noted_by.join(" and ")}`),
    memory.pinned && h("span.tag", "pinned"),
    memory.blocks && h("span.tag.warn", `blocks ${memory.command}`),
    memory.asks && h("span.tag.warn", `asks before ${memory.command}`),
    (memory.shared_file || memory.scope === "group") && h("span.tag", "shared"),
    memory.times_said > 1 && h("span.tag", `said in ${memory.times_said} sessions`),
    h("span.meta", `${memory.project ?? "everywhere"} · ${day(memory.said_at)}`),
  ];
}

export function card(memory, buttons = actions(memory)) {
  const quote = memory.evidence && memory.evidence.toLowerCase() !== memory.text.toLowerCase() && memory.evidence;
  return h("article.card",
    h("button.text", { onclick: () => receipt(memory.id), title: "Open its receipt" }, withCode(memory.text)),
    quote && h("blockquote", `“${quote}”`),
    h("div.row", tags(memory), h("span.push", buttons)));
}

export const action = (label, onclick) => h("button.quiet", { onclick }, label);

const withItsFile = (done, memory) => (memory.shared_file ? `${done} See .byheart/ for a change to commit.` : done);

function actions(memory) {
  if (!["active", "candidate"].includes(memory.status)) return [];
  const share = async () => {
    toast(`Wrote ${(await api(`${memory.id}/share`, {}, "POST")).path}. Commit it to share it.`);
    refresh();
  };
  return [
    action("Edit", () => edit(memory)),
    !memory.rule && action(memory.pinned ? "Unpin" : "Pin", () => change(memory.pinned ? "Unpinned." : "Pinned.", memory.id, { pinned: !memory.pinned }, "PATCH")),
    memory.project && action("Share", share),
    action("Forget", () => change(withItsFile("Forgotten.", memory), memory.id, {}, "DELETE")),
  ];
}

export function edit(memory) {
  const text = h("textarea", { "aria-label": "Text" }, memory.text);
  const onsubmit = (event) => { event.preventDefault(); return change(withItsFile("Saved.", memory), memory.id, { text: text.value }, "PATCH"); };
  openDialog(h("h1", "Edit memory"), h("form", { onsubmit }, h("p", text), h("button.primary", "Save")));
  text.focus();
}

export function said(passage, isHere, quote = "") {
  const at = quote ? passage.text.indexOf(quote) : -1;
  const text = at < 0 ? passage.text : [passage.text.slice(0, at), h("mark", quote), passage.text.slice(at + quote.length)];
  return [h("p.meta", passage.speaker), h(isHere || at >= 0 ? "blockquote.here" : "blockquote", text)];
}

async function receipt(id) {
  const { why, conversation } = await api(`${id}/receipt`);
  const quotes = conversation.length ? why.evidence.slice(1) : why.evidence, first = why.evidence[0];
  openDialog(
    h("div.card", h("p", withCode(why.memory.text)), why.memory.detail && h("p.lines.meta", why.memory.detail), h("div.row", tags(why.memory), h("span.push", actions(why.memory)))),
    h("h2", "Where it came from"),
    h("p.meta", first ? `${first.source.agent} · ${moment(first.said_at)}` : "It was saved or imported, so it has no quote."),
    first?.outworded && h("p.meta", "This was said before an agent reworded the memory."),
    conversation.map((passage) => said(passage, false, first.quote)),
    quotes.map((quote) => [h("p.meta", `${quote.speaker} · ${moment(quote.said_at)}`), h("blockquote.here", quote.quote)]),
    h("h2", "History"),
    why.history.map((event) => h("p", h("span.meta", `${moment(event.at)} · `), word(event.action), event.reason && `: ${event.reason}`,
      event.text !== why.memory.text && h("blockquote", event.text))),
    why.links.length > 0 && [h("h2", "Links"), graph(why.links.slice(0, 8))]);
}

function graph(links) {
  const [x, y] = [links.length > 1 ? 260 : 170, links.length > 2 ? 130 : 45];
  const spokes = links.map((link, i) => {
    const angle = 2 * Math.PI * i / links.length, [px, py] = [x + 175 * Math.cos(angle), y + 90 * Math.sin(angle)];
    const open = () => receipt(link.memory.id), name = link.memory.name, relation = link.relation.replace("_", " ");
    return [
      h("line", { x1: x, y1: y, x2: px, y2: py }),
      h("text.meta", { x: (x + px) / 2, y: (y + py) / 2 - 8 }, link.outgoing ? relation : `${relation} this`),
      h("circle", { cx: px, cy: py, r: 7, tabindex: 0, role: "link", "aria-label": name, onclick: open, onkeydown: (e) => e.key === "Enter" && open() }),
      h("text", { x: px, y: py + 24 }, name.length > 26 ? `${name.slice(0, 25)}…` : name),
    ];
  });
  return h("svg", { viewBox: `0 0 520 ${2 * y}`, role: "group", "aria-label": "Links" }, spokes, h("circle", { cx: x, cy: y, r: 12 }), h("text", { x, y: y + 28 }, "this memory"));
}
