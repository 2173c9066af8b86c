// Elements and requests. Text only ever becomes a text node, so no memory can be markup.

const SVG = new Set(["svg", "line", "circle", "text"]);

export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), (event) => attempt(() => value(event)));
      else node.setAttribute(name, value);
    }
  }
  node.append(...present(children));
  return node;
}

export const present = (children) => children.flat(Infinity).filter(Boolean);
export const day = (time) => new Date(time).toLocaleDateString(undefined, { day: "numeric", month: "short", year: "numeric" });
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
export const empty = (text, command) => h("p.empty", text, command && [" ", h("code", command)]);
export const project = () => document.querySelector("#project").value;
export const refresh = () => window.dispatchEvent(new Event("changed"));

export async function api(path, fields = {}, method = "GET") {
  const given = Object.entries({ project: project(), ...fields }).filter(([, value]) => value !== "" && value != null);
  const hasBody = method === "POST" || method === "PATCH";
  const reply = await fetch(`/memory/${path}${hasBody ? "" : `?${new URLSearchParams(given)}`}`, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": "application/json" },
    body: hasBody ? JSON.stringify(Object.fromEntries(given)) : undefined,
  }).catch(() => { throw new Error("The server has gone. Run byheart web again."); });
  const body = await reply.json();
  if (reply.status === 401) throw new Error("You are not signed in. Run byheart web to open this page again.");
  if (!reply.ok) throw new Error(`${body.error} ${body.hint}`);
  return body;
}

let fading;
export function toast(...content) {
  const box = document.querySelector("#toast");
  box.replaceChildren(...content);
  clearTimeout(fading);
  fading = setTimeout(() => box.replaceChildren(), 10000);
}

export async function attempt(work) {
  try { await work(); } catch (error) { toast(error.message); }
}

export async function undo() {
  const done = await api("undo", {}, "POST");
  toast(`Undid the last change (${done.actor}).`);
  refresh();
}

export async function change(message, path, fields, method) {
  const result = await api(path, fields, method);
  document.querySelector("dialog").close();
  toast(message, h("button", { onclick: undo }, "Undo"));
  refresh();
  return result;
}

export function openDialog(...content) {
  const dialog = document.querySelector("dialog");
  dialog.replaceChildren(h("div.row", h("button.quiet.push", { onclick: () => dialog.close() }, "Close")), ...present(content));
  if (!dialog.open) dialog.showModal();
}

// A list that loads a page at a time.
export async function paged(path, fields, render, nothing, offset = 0) {
  const page = await api(path, { ...fields, offset });
  const pointer = page.in_archive && !offset && h("p.meta", h("a", { href: "#archive" }, "The archive has a match."));
  if (!page.total) return present([nothing, pointer]);
  const next = offset + page.items.length;
  const more = h("button", { onclick: async () => more.replaceWith(...await paged(path, fields, render, nothing, next)) }, "Show more");
  return present([page.items.map(render), pointer, next < page.total && more]);
}

// A form whose results follow what is typed. `values` outlives the page, so a change does not clear it.
export async function live(values, controls, load) {
  const results = h("div");
  let latest = 0, timer;
  const run = async () => {
    const mine = ++latest, found = await load(values);
    if (mine === latest) results.replaceChildren(...present([found]));
  };
  const oninput = ({ target }) => { values[target.name] = target.value; clearTimeout(timer); timer = setTimeout(() => attempt(run), 150); };
  const form = h("form.row", { oninput, onsubmit: (event) => event.preventDefault() }, controls);
  for (const control of form.elements) if (control.name in values) control.value = values[control.name];
  await run();
  return [form, results];
}
