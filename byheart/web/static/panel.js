// The panel over a page: a memory, a conversation or a run, as the address says.
import { fields, go, PANELS, toPanel } from "./address.js";
import { action, empty, fill, h, latest, withCode } from "./dom.js";
import { receipt } from "./receipt.js";
import { reversal } from "./reversal.js";
import { conversation } from "./said.js";
import { raiseToast } from "./toast.js";

const CONTENT = { memory: receipt, conversation, run: reversal };
const dialog = document.querySelector("#panel"), body = h("div"), last = latest();
const close = () => go(toPanel({}));
let shown = "";

dialog.tabIndex = -1;
dialog.append(h("div.row.top", h("span.actions", action("Close", "Escape", close))), body);
dialog.addEventListener("close", () => { raiseToast(); if (shown && !dialog.open) close(); });
dialog.addEventListener("mousedown", ({ target, clientX, detail }) => target === dialog && detail === 1 && clientX < dialog.getBoundingClientRect().left && close());

export function showPanel({ isAfterAChange = false } = {}) {
  const kind = PANELS.find((name) => fields()[name]), wanted = kind ? `${kind} ${fields()[kind]}` : "", isNew = wanted !== shown;
  if (!isNew && !(isAfterAChange && kind && kind !== "conversation")) return;
  shown = wanted;
  if (!kind) return last(null, () => dialog.close());
  if (isNew) {  // At once, so that the next key goes to no row beneath it.
    fill(body, h("p.meta", "Loading…"), dialog);
    if (!dialog.open) dialog.showModal();
    dialog.focus();
    raiseToast();
  }
  const content = CONTENT[kind](fields()[kind], fields()).catch((error) => empty(withCode(error.message)));
  return last(content, (nodes) => {
    fill(body, nodes, dialog);
    if (isNew) (body.querySelector(".turn.here") ?? dialog.firstChild).scrollIntoView({ block: "center" });
  });
}
