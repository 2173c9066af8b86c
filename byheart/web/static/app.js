// Signing in, the frame, and moving between pages.
import { api, attempt, empty, h, present, undo } from "./dom.js";
import { pages } from "./pages.js";

const [main, nav, projects, theme] = ["main", "nav", "#project", "#theme"].map((selector) => document.querySelector(selector));
const root = document.documentElement;
let latest = 0;

function signIn() {
  if (!location.hash.startsWith("#token=")) return;
  sessionStorage.token = location.hash.slice("#token=".length);
  history.replaceState(null, "", "#overview");
}

async function render() {
  const name = Object.hasOwn(pages, location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  const [title, lead, load] = pages[name], mine = ++latest;
  nav.replaceChildren(...Object.entries(pages).map(([key, [label]]) => h("a", { href: `#${key}`, ...(key === name && { "aria-current": "page" }) }, label)));
  document.title = `${title} · byheart`;
  const content = await Promise.resolve().then(load).catch((error) => empty(error.message));
  if (mine !== latest) return;
  main.replaceChildren(h("h1", title), h("p.lead", lead), ...present([content]));
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
}

async function start() {
  signIn();
  projects.replaceChildren(h("option", { value: "" }, "All projects"));
  const known = await api("projects", { limit: 500 }).catch(() => ({ items: [] }));
  projects.append(...known.items.map(({ name }) => h("option", { value: name }, name)));
  if (known.items.some(({ name }) => name === sessionStorage.project)) projects.value = sessionStorage.project;
  await render();
}

if (localStorage.theme) root.dataset.theme = localStorage.theme;
theme.addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
});
projects.addEventListener("change", () => { sessionStorage.project = projects.value; render(); });
window.addEventListener("hashchange", () => (location.hash.startsWith("#token=") ? start() : render()));
window.addEventListener("changed", render);
window.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) return;
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) attempt(undo);
  if (event.key === "/") { event.preventDefault(); main.querySelector("input")?.focus(); }
});
start();
