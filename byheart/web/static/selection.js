// Choosing several rows. What is chosen stays chosen from page to page, and goes with a change of filter.
import { action, button, fill, h } from "./dom.js";

// `value(item)` is what an action needs of a row, or null if it cannot be chosen. `actions(values)` gives
// [label, key, function] for each that applies. `everything()` gives [key, value] for the rows of all pages,
// and `remark(values)` a warning.
export function selection({ value, actions, everything, remark }, rows) {
  const chosen = new Map(), node = h("div.row.selection", { role: "toolbar", "aria-label": "Selection" });
  const choosable = () => rows().filter((entry) => value(entry.item));
  let total = 0, last = null, clearings = 0;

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
    clearings += 1;
    draw();
  }

  async function chooseEverything() {
    const before = clearings, found = await everything();
    if (clearings === before) for (const [key, one] of found) chosen.set(key, one);
    draw();
  }

  async function run(work) {
    const before = [...chosen];
    clear();
    const cleared = clearings;
    // On no row, so that the same key once more does nothing.
    node.closest("main").focus({ preventScroll: true });
    await work().catch((error) => {
      if (clearings === cleared) for (const [key, one] of before) chosen.set(key, one);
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
        h("b", `${chosen.size.toLocaleString()} selected`), remark?.([...chosen.values()]),
        actions([...chosen.values()]).map(([label, key, work]) => button("button", label, key, () => run(work))),
        action("Clear", "Escape", clear)],
    ], node.closest("main") ?? node);
  }

  function show(found) {
    total = found.matches ?? found.total;
    for (const entry of choosable()) if (chosen.has(entry.key)) chosen.set(entry.key, value(entry.item));
    draw();
  }

  return { node, box, clear, show, drop: (key) => chosen.delete(key) };
}
