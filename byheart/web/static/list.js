// A page of rows. After a change no row moves: one that has left the list stays in its place, greyed, so that
// a second click or key cannot meet a row that has slid into its place.
import { changed, fields, go, toPanel } from "./address.js";
import { isWriting, notes, undoButton } from "./changes.js";
import { fill, h } from "./dom.js";
import { selection } from "./selection.js";

// `load(paging)` gives {items, total}. `row(item)` gives a row's content, and `key(item)` its lasting name.
// `picks` says what can be done to several at once: see selection.js. A row that somebody else has added comes last, or it
// would push the others from under the pointer. Not so in a list that `isNews`; in one that `isAQueue`, all new ones do.
export function list({ load, key, row, nothing, summary, picks, size = 50, isAQueue = false, isNews = false, left = "No longer here." }) {
  const [head, body, foot] = [h("p.meta.summary", { "aria-live": "polite" }), h("div.rows"), h("div.row.pager")];
  const chosen = picks && selection(picks, () => [...rows.values()].filter((entry) => !entry.isGone));
  const node = h("section", head, chosen?.node, body, foot);
  let rows = new Map(), shownFor = null;

  function draw(entry, item) {
    const json = JSON.stringify(item);
    if (!isWriting()) entry.node.classList.remove("busy");
    if (entry.json !== json || entry.isGone) {
      Object.assign(entry, { item, json, isGone: false });
      entry.node.classList.remove("gone");
      fill(entry.node, [chosen?.box(entry), h("div.content", row(item, entry.node))]);
    }
  }

  const noteOn = (entry) => notes.get(entry.key) ?? notes.get(entry.item.id);

  function grey(entry) {
    const change = noteOn(entry);
    if (entry.node.contains(document.activeElement)) entry.node.focus({ preventScroll: true });
    entry.isGone = true;
    chosen?.drop(entry.key);
    entry.node.classList.remove("chosen");
    entry.node.classList.add("gone");
    entry.node.classList.remove("busy");
    for (const part of entry.node.children) part.inert = true;
    entry.node.querySelector(".outcome")?.remove();
    entry.node.append(h("div.outcome", h("span", change?.note ?? left), change?.about.length <= 2 && undoButton(change)));
  }

  function merged(items, wasAway) {
    const fresh = items.map(key), order = [...rows.keys()];
    const lastKept = order.findLastIndex((name) => fresh.includes(name));
    // One that a new row has only pushed on to the next page has not gone.
    const wasPushed = (name, i) => i > lastKept && items.length === size && !rows.get(name).isGone && !notes.has(name);
    const names = order.filter((name, i) => !wasPushed(name, i));
    fresh.forEach((name, i) => {
      if (names.includes(name)) return;
      const next = fresh.slice(i + 1).find((later) => names.includes(later));
      const mayPush = !isAQueue && (isNews || wasAway || notes.has(name));
      names.splice(mayPush && next ? names.indexOf(next) : names.length, 0, name);
    });
    return names;
  }

  function place(names, items) {
    const byKey = new Map(items.map((item) => [key(item), item]));
    rows = new Map(names.map((name) => [name, rows.get(name) ?? { key: name, node: h("article.card", { tabindex: 0, "data-row": name }) }]));
    // Those before it have only slid on to the page before.
    const firstKept = names.findIndex((name) => byKey.has(name));
    const nodes = [...rows.values()].map((entry) => entry.node);
    for (const child of [...body.children]) if (!nodes.includes(child)) child.remove();
    [...rows.values()].forEach((entry, i) => {
      if (byKey.has(entry.key)) draw(entry, byKey.get(entry.key));
      else if (entry.isGone || noteOn(entry) || !(fields().page && i < firstKept)) grey(entry);
      if (body.children[i] !== entry.node) body.insertBefore(entry.node, body.children[i] ?? null);
    });
  }

  function pager(number, total) {
    const last = Math.max(1, Math.ceil(total / size));
    const link = (label, to) => h("a.button", { href: toPanel({ page: to > 1 ? to : "" }) }, label);
    return (last > 1 || number > 1) && [
      number > 1 && link("Previous", Math.min(last, number - 1)),
      h("span.meta", `Page ${number.toLocaleString()} of ${Math.max(number, last).toLocaleString()}`),
      number < last && link("Next", number + 1)];
  }

  // Returns a function that shows what was loaded, so that the caller can drop an answer that came too late.
  async function update({ isSameView, filter, wasAway }) {
    const number = Math.min(1e6, Math.max(1, parseInt(fields().page) || 1));
    const found = await load({ limit: size, offset: (number - 1) * size });
    return () => {
      const last = Math.max(1, Math.ceil(found.total / size));
      if (!isSameView && number > last) return go(changed({ page: last > 1 ? last : "" }), { replace: true });
      if (!isSameView) rows = new Map();
      if (filter !== shownFor) chosen?.clear();
      shownFor = filter;
      place(merged(found.items, wasAway), found.items);
      if (!found.total) body.append(nothing(found));
      fill(head, summary?.(found));
      fill(foot, pager(number, found.total));
      chosen?.show(found);
    };
  }

  return { node, update };
}
