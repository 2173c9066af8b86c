// Making elements. Text only ever becomes a text node, so no memory can be markup.

export const present = (children) => children.flat(Infinity).filter(Boolean);

export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
    }
  }
  node.append(...present(children));
  return node;
}

// Replaces what a node holds. The focus stays on the control of the same name, or else goes to `fallback`.
export function fill(node, content, fallback = node) {
  const focused = node.contains(document.activeElement) && node !== document.activeElement && document.activeElement;
  const opened = [...node.querySelectorAll("details")].map((details) => details.open);
  node.replaceChildren(...present([content]));
  node.querySelectorAll("details").forEach((details, i) => { details.open ||= opened[i] ?? false; });
  if (!focused) return;
  const name = (control) => control.dataset.key ?? control.getAttribute("href") ?? control.textContent;
  const twin = [...node.querySelectorAll(focused.tagName)].find((control) => name(control) === name(focused));
  (twin ?? fallback).focus({ preventScroll: true });
}

// With a `key`, pressing that in the button's row or panel presses the button.
export const button = (spec, label, key, onclick) =>
  h(spec, { type: "button", onclick, "data-key": key, "aria-keyshortcuts": key }, label, key && h("kbd", { "aria-hidden": "true" }, key));
export const action = (label, key, onclick) => button("button.quiet", label, key, onclick);

// Setting the same value again would move the caret.
export const setValue = (control, value) => { if (control.value !== value) control.value = value; };

export const tag = (text, kind) => h(kind ? `span.tag.${kind}` : "span.tag", text);
export const empty = (text, ...more) => h("p.empty", text, more.map((part) => part && [" ", part]));
export const code = (text) => h("code", text);
export const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? code(part) : part));
// Every second piece is a match.
export const marked = (pieces) => (pieces.length === 1 ? withCode(pieces[0]) : pieces.map((piece, i) => (i % 2 ? h("mark", piece) : piece)));

export const options = (choices, chosen) =>
  Object.entries(choices).map(([value, text]) => h("option", { value, selected: value === chosen }, text));

// Of several calls that overlap, only the last one's result is used.
export function latest() {
  let calls = 0;
  return async (promise, use) => {
    const mine = ++calls;
    const result = await promise;
    if (mine === calls) use(result);
  };
}
