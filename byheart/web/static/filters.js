// Controls whose values live in the address.
import { changed, fields, go } from "./address.js";
import { h, setValue } from "./dom.js";

const PAUSE_MS = 120;

export const searchBox = (label) => h("input", { type: "search", name: "q", placeholder: label, "aria-label": label, autocomplete: "off", maxlength: 2000 });

export function filters(...controls) {
  let timer;
  const apply = (replace) => {
    clearTimeout(timer);
    if (form.isConnected) go(changed({ ...Object.fromEntries(new FormData(form)), page: "" }), { replace });
  };
  const oninput = ({ target }) => {
    clearTimeout(timer);
    // Typing makes one step in the history, not one for each letter.
    if (target.matches("select")) apply(false);
    else timer = setTimeout(() => apply(Boolean(fields()[target.name])), PAUSE_MS);
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (event.target.value !== (fields()[event.target.name] ?? "")) apply(true);
    if (event.target.name === "q") form.dispatchEvent(new Event("entered", { bubbles: true }));
  };
  const form = h("form.row.filters", { role: "search", oninput, onkeydown }, controls);
  const show = () => {
    clearTimeout(timer);
    for (const control of form.elements) setValue(control, fields()[control.name] ?? "");
  };
  form.addEventListener("addressed", show);
  show();
  return form;
}
