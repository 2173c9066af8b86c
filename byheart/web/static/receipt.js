// All that is known of one memory: its words, what it replaced, each time that it was said, and its history.
import { toPanel } from "./address.js";
import { get } from "./api.js";
import { write } from "./changes.js";
import { action, h, withCode } from "./dom.js";
import { isCut } from "./editors.js";
import { actions, marks } from "./memory.js";
import { inOrder, passage, quote } from "./said.js";
import { count, moment } from "./words.js";

// From this memory's side, and from the other's.
const RELATIONS = {
  supersedes: ["It replaced", "It was replaced by"],
  contradicts: ["It disagrees with", "It disagrees with"],
  depends_on: ["It depends on", "These depend on it"],
  derived_from: ["It was derived from", "Derived from it"],
  related: ["Related", "Related"],
  distinct: ["It holds beside", "It holds beside"],
};
// As Action.word has it.
const word = (done) => (["withdrawn", "pruned", "expired"].includes(done) ? "forgotten" : done);

function neighbours(links) {
  const groups = Map.groupBy(links, ({ relation, outgoing }) => RELATIONS[relation][outgoing ? 0 : 1]);
  return [...groups].map(([title, others]) => [h("h3", title), others.map(({ memory: other }) =>
    h("div.card", h("a.text", { href: toPanel({ memory: other.id }) }, withCode(other.text)), h("div.row", marks(other))))]);
}

export async function receipt(id) {
  const { why: { memory, evidence, history, links }, conversation } = await get(`${encodeURIComponent(id)}/receipt`);
  const share = () => write("POST", `${memory.id}/share`, {}, { says: ({ path }) => `Shared it as ${path}, for you to commit.`, unchanged: "Its file is up to date." });
  const quotes = inOrder(evidence);
  return [
    h("div.card",
      h("p.lines.large", withCode(isCut(memory) ? memory.detail : memory.text)),
      memory.detail && !isCut(memory) && h("p.lines", memory.detail),
      h("div.row", marks(memory), memory.tags.map((name) => h("span.meta", `#${name}`))),
      h("div.row", h("span.meta", memory.id.slice(0, 8)),
        h("span.actions", memory.project && memory.status === "active" && !memory.derived && action("Share through git", "s", share), actions(memory)))),
    neighbours(links),
    h("h3", quotes.length > 1 ? `Said ${count(quotes.length, "time")}` : "Where it came from"),
    quotes.length ? quotes.map(quote) : h("p.meta", "It was saved or imported, so it has no quote."),
    conversation.length > 0 && h("details", h("summary", "Around the first quote"), conversation.map((said) => passage(said, said.text.includes(evidence[0].quote) ? evidence[0].quote : ""))),
    h("h3", "History"),
    history.map((event) => h("div.event",
      h("p", h("a.meta", { href: toPanel({ run: event.run }) }, moment(event.at)), ` ${word(event.action)}`, event.reason && h("span.meta", `: ${event.reason}`)),
      event.text !== memory.text && h("blockquote", event.text))),
  ];
}
