// Choosing several rows. What is chosen stays chosen from page to page, and goes with a change of filter.
import { action, button, fill, h } from "./dom.js";

// `value(item)` is what an action needs of a row, or null if it cannot be chosen. `actions(values)` gives
// [label, key, function] for each that applies. `everything()` gives [key, value] for the rows of all pages.
export function selection({ value, actions, everything }, rows) {
  const chosen = new Map(), node = h("div.row.selection", { role: "toolbar", "aria-label": "Selection" });
  const choosable = () => rows().filter((entry) => value(entry.item));
  let total = 0, last = null;

  function set(entries, isChosen) {
    for (const entry of entries) {
      if (isChosen) chosen.set(entry.key, value(entry.item));
      else chosen.delete(entry.key);
    }
    draw();
  }

  function box(entry) {
    const onclick = ({ target, shiftKey }) => {
      const all = choosable(), ends = [all.indexOf(entry), all.indexOf(shiftKey && all.includes(last) ? last : entry)];
      last = entry;
      set(all.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
    };
    return value(entry.item) && h("input.pick", { type: "checkbox", "aria-label": "Select", "data-key": "x", checked: chosen.has(entry.key), onclick });
  }

  function clear() {
    chosen.clear();
    draw();
  }

  async function chooseEverything() {
    for (const [key, one] of await everything()) chosen.set(key, one);
    draw();
  }

  async function run(work) {
    const before = [...chosen];
    clear();
    if (node.contains(document.activeElement)) rows()[0]?.node.focus({ preventScroll: true });
    await work().catch((error) => {
      for (const [key, one] of before) chosen.set(key, one);
      draw();
      throw error;
    });
  }

  function draw() {
    const shown = choosable(), isAll = shown.length > 0 && shown.every((entry) => chosen.has(entry.key));
    for (const entry of rows()) entry.node.classList.toggle("chosen", chosen.has(entry.key));
    for (const entry of shown) entry.node.querySelector(".pick").checked = chosen.has(entry.key);
    const page = shown.filter((entry) => !entry.item.is_close);
    node.classList.toggle("active", chosen.size > 0);
    fill(node, [
      page.length > 1 && !isAll && action("Select this page", "*", () => set(page, true)),
      chosen.size > 0 && [
        everything && isAll && total > chosen.size && action(`Select all ${total.toLocaleString()}`, "*", chooseEverything),
        h("b", `${chosen.size.toLocaleString()} selected`),
        actions([...chosen.values()]).filter(Boolean).map(([label, key, work]) => button("button", label, key, () => run(work))),
        action("Clear", "Escape", clear)],
    ], shown[0]?.node ?? node);
  }

  function show(found) {
    total = found.matches ?? found.total;
    for (const entry of choosable()) if (chosen.has(entry.key)) chosen.set(entry.key, value(entry.item));
    draw();
  }

  return { node, box, clear, show };
}
