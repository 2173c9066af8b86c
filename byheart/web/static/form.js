// A form in a dialog. After a refusal it stays open, with all that was typed.
import { button, fill, h, options, withCode } from "./dom.js";
import { raiseToast } from "./toast.js";

const UNSAVED = "This is not saved. Escape again discards it.";
const dialog = document.querySelector("#form");
dialog.addEventListener("close", raiseToast);

export const field = (label, control, hint) => h("div.field", h("label", h("span", label), control), hint && h("p.meta", hint));
export const input = (name, value, more = {}) => h("input", { name, value, autocomplete: "off", ...more });
export const textarea = (name, value, rows = 3) => h("textarea", { name, rows }, value);
export const select = (name, label, choices, chosen) => h("select", { name, "aria-label": label }, options(choices, chosen));

// For a form whose original has changed meanwhile. The refusal shows how, and saving again goes ahead.
export const orAgain = (goAhead) => async (error) => {
  if (!error.isAConflict) throw error;
  await goAhead();
  throw new Error(`${error.message} Save again to replace that.`);
};

// `submit` is given every field, and then only those that were changed.
export function openForm(title, fields, submit, label = "Save") {
  const problem = h("p.problem", { role: "alert" });
  const values = () => Object.fromEntries(new FormData(form));
  let isBusy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    fill(problem, "Saving…");
    try {
      await submit(values(), Object.fromEntries(Object.entries(values()).filter(([name, value]) => value !== before[name])));
      if (form.isConnected) dialog.close();
    } catch (error) {
      if (!(form.isConnected && dialog.open)) throw error;
      fill(problem, withCode(error.message));
      problem.scrollIntoView({ block: "nearest" });
    }
    isBusy = false;
  }

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    const wouldLoseWords = event.key === "Escape" && !isBusy && JSON.stringify(values()) !== JSON.stringify(before);
    if (wouldLoseWords && problem.textContent !== UNSAVED) {
      event.preventDefault();
      fill(problem, UNSAVED);
    }
  }

  const form = h("form", { onsubmit, onkeydown }, fields, problem,
    h("div.row", h("button.primary", label), button("button", "Cancel", null, () => dialog.close()), h("span.meta.keys", "Ctrl-Enter saves")));
  const before = values();
  dialog.setAttribute("aria-label", title);
  dialog.replaceChildren(h("h2", title), form);
  dialog.showModal();
  const first = form.querySelector("[autofocus]") ?? form.elements[0];
  first.focus();
  if (first.matches("textarea")) first.setSelectionRange(first.value.length, first.value.length);
  return form;
}
