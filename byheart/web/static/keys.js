// The keyboard. A letter presses the button that shows it: in the open panel, for the selection, or in the focused row.
import { go, toPage } from "./address.js";
import { undo } from "./changes.js";
import { h } from "./dom.js";
import { raiseToast } from "./toast.js";

const HELP = {
  "j, k": "The next row, the one before",
  "a, r": "In review: accept, reject",
  "1, 2, b": "In a conflict: keep the first, the second, both",
  "Enter": "Open the row",
  "e, p, g, f, b": "Edit, pin, make global, forget, bring back",
  "x, *": "Select the row, or the page. A letter then acts on the selection",
  "n": "Add a memory, a rule, a fact or a handoff",
  "/": "Search. Enter goes to the results",
  "u, Ctrl-Z": "Undo what this page last did",
  "Escape": "Close, or clear the selection",
};
const main = document.querySelector("main");
let lastRow = null, isPointing = false;
const currentRow = () => document.activeElement.closest("main article");

export function showKeys() {
  const dialog = document.querySelector("#form");
  dialog.setAttribute("aria-label", "Keys");
  dialog.replaceChildren(h("h2", "Keys"), h("dl", Object.entries(HELP).map(([keys, does]) => [h("dt", h("kbd", keys)), h("dd", does)])), h("form", { method: "dialog" }, h("button", "Close")));
  dialog.showModal();
  raiseToast();
}

export function focusRow(row) {
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

const openRows = (beside) => [...main.querySelectorAll("article")].filter((row) => row === beside || !row.matches(".gone, .busy"));

function isInSight(row) {
  const { top, bottom, height } = row.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(0.6 * height, innerHeight / 2);
}

// With no row in focus, it goes on from the last one if that is in sight.
export function step(by, from = currentRow() ?? (lastRow?.isConnected && isInSight(lastRow) && lastRow.matches(".gone") ? lastRow : null)) {
  const rows = openRows(from);
  focusRow(from ? rows[rows.indexOf(from) + by] : rows.find((row) => row === lastRow && isInSight(row)) ?? rows.find(isInSight) ?? rows[0]);
}

export const resume = () => (lastRow?.isConnected ? lastRow : main).focus({ preventScroll: true });

export function leaveTheGone() {
  const row = currentRow(), rows = openRows(row);
  if (row?.matches(".gone")) rows[rows.indexOf(row) + 1]?.focus({ preventScroll: true });
}

function search() {
  const box = main.querySelector("input[type=search], textarea");
  if (!box) go(toPage("memories"));
  (box ?? main.querySelector("input[type=search]")).select();
}

function control(key) {
  const panel = document.querySelector("#panel[open]");
  const places = panel ? [panel] : [main.querySelector(".selection.active"), currentRow(), main.querySelector(".selection"), main.querySelector(".title")];
  // With a selection, no letter may fall through to the one row that has the focus.
  if (!panel && places[0] && !["x", "Enter"].includes(key)) places.splice(1, 1);
  const within = (place) => [...place.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key && !one.closest("[inert], .busy, .waiting section"));
  return places.filter(Boolean).map(within).find(Boolean);
}

function press(event) {
  const { key, target } = event, isInAPanel = Boolean(document.querySelector("#panel[open]"));
  const isOnARow = target.matches("article");
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === (isCommand ? "z" : "u") && !event.altKey && !event.shiftKey) return event.repeat || undo();
  if (isCommand || event.altKey) return false;
  if (key === "?") return showKeys();
  if (!isInAPanel) {
    if (key === "j" || (key === "ArrowDown" && isOnARow)) return step(1);
    if (key === "k" || (key === "ArrowUp" && isOnARow)) return step(-1);
    if (key === "/") return search();
  }
  const found = (key !== "Enter" || isOnARow) && control(key === " " && isOnARow ? "x" : key);
  if (!found) return false;
  // A row that has been scrolled away is shown before it takes a key, and a key that is held down answers once.
  if (found.closest("main article") && !isInSight(currentRow())) focusRow(currentRow());
  else if (!event.repeat) found.click();
}

main.addEventListener("focusin", () => { lastRow = currentRow() ?? lastRow; });
window.addEventListener("pointerdown", () => { isPointing = true; });
// A menu that was used with the mouse gives the keys back.
window.addEventListener("change", ({ target }) => isPointing && target.matches("select:not(dialog *)") && main.focus({ preventScroll: true }));
window.addEventListener("keydown", (event) => {
  isPointing = false;
  if (document.querySelector("#form[open]") || event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  if (press(event) !== false) event.preventDefault();
});
