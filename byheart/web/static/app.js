// The frame: the navigation, and keeping the page in step with the address and with the store.
import { fields, go, PANELS, project, remember, remembered, toPage, view } from "./address.js";
import { get, signIn } from "./api.js";
import { refresh } from "./changes.js";
import "./clicks.js";
import { empty, fill, h, latest, options, withCode } from "./dom.js";
import { focusRow, leaveTheGone, resume, showKeys } from "./keys.js";
import { GROUPS, PAGES } from "./pages/index.js";
import { showPanel } from "./panel.js";
import { toast } from "./toast.js";

const COUNT_EVERY_MS = 20000;
const [main, nav, projects] = ["main", "nav", "#project"].map((selector) => document.querySelector(selector));
const badge = h("span.badge"), problem = h("div"), lastLoad = latest(), lastCount = latest();
let page = null, place = null, loaded = null, wanted = null, loading = Promise.resolve();

// What the address says of the page itself.
const filters = (...but) => JSON.stringify(Object.entries(fields()).filter(([name]) => ![...PANELS, "mark", ...but].includes(name)));

function drawFrame() {
  const link = (name) => h("a", { href: toPage(name), "aria-current": name === view() && "page" }, h("span", PAGES[name].title), name === "review" && badge);
  fill(nav, GROUPS.map((names) => h("div", names.map(link))));
  if (![...projects.options].some(({ value }) => value === project())) projects.append(...options({ [project()]: project() }));
  projects.value = project();
  document.title = [PAGES[view()].title, project(), "byheart"].filter(Boolean).join(" · ");
}

function build() {
  const { title, lead, open } = PAGES[view()];
  page = open();
  loaded = null;
  main.replaceChildren(h("div.row.title", h("h1", title), h("span.actions", page.buttons)), h("p.lead", lead), problem, h("div", page.nodes));
  if (document.activeElement !== projects) main.focus({ preventScroll: true });
}

function load(wasAway = false) {
  const mine = wanted = filters(), shown = page, isSameView = mine === loaded;
  // Until they match the address again, the rows take no key and no click.
  main.classList.toggle("waiting", !isSameView);
  const result = page.update({ isSameView, wasAway, filter: filters("page") }).then((show) => ({ show }), (error) => ({ error }));
  loading = lastLoad(result, ({ show, error }) => {
    if (shown !== page) return;
    const isFirst = loaded === null, hasTurned = !isSameView && !isFirst && !document.activeElement.closest("form, header");
    main.classList.remove("waiting");
    fill(problem, error && empty(withCode(error.message)));
    if (error) return;
    loaded = mine;
    const anchor = main.querySelector("article:focus-within"), top = anchor?.getBoundingClientRect().top;
    show();
    if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
    if (isFirst || hasTurned) scrollTo(0, remembered().scroll ?? 0);
    const isFree = (document.activeElement === main || document.activeElement === document.body || hasTurned) && !isSameView;
    if (isFree && (page.startsOnARow || hasTurned)) [...main.querySelectorAll("article")].find((row) => row.getBoundingClientRect().top >= 0)?.focus({ preventScroll: true });
  });
  return loading;
}

function countWaiting() {
  return lastCount(get("review", { project: project(), limit: 1 }).catch(() => ({ total: 0 })), ({ total, behind }) =>
    fill(badge, total > 0 && [`${total.toLocaleString()}${behind ? "+" : ""}`, h("span.unseen", " waiting")]));
}

async function move() {
  if (signIn()) return start();
  if (!Object.hasOwn(PAGES, view())) {
    const { total } = await get("review", { project: project(), limit: 1 }).catch(() => ({}));
    return Object.hasOwn(PAGES, view()) || go(toPage(total ? "review" : "overview", fields()), { replace: true });
  }
  const here = JSON.stringify([view(), project()]);
  if (here !== place) {
    place = here;
    drawFrame();
    build();
    countWaiting();
    load();
  } else if (filters() !== wanted) {
    for (const form of main.querySelectorAll("form")) form.dispatchEvent(new Event("addressed"));
    load();
  }
  showPanel();
}

async function listProjects() {
  const { items } = await get("projects", { limit: 500 }).catch(() => ({ items: [] }));
  const known = [...projects.options].map(({ value }) => value);
  projects.append(...items.filter(({ name }) => !known.includes(name)).map(({ name }) => h("option", { value: name }, name)));
}

async function start() {
  await listProjects();
  place = null;
  await move();
}

function follow(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = dataset.theme = isDark ? "light" : "dark";
}

history.scrollRestoration = "manual";
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
document.querySelector("#theme").addEventListener("click", switchTheme);
document.querySelector("#keys").addEventListener("click", showKeys);
document.querySelector("#skip").addEventListener("click", () => main.focus());
projects.addEventListener("change", () => go(toPage(view(), { ...fields(), project: projects.value, page: "", branch: "" })));
main.addEventListener("entered", async () => {
  await loading;
  focusRow(main.querySelector("article:not(.gone)"));
});
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => {
    if (document.activeElement === document.body) resume();
    if (page?.startsOnARow) leaveTheGone();
  });
}
document.addEventListener("click", follow);
// Another window or the CLI may have written meanwhile.
const comeBack = ({ type }) => document.hidden || listProjects().then(() => refresh({ wasAway: type === "visibilitychange" }));
document.addEventListener("visibilitychange", comeBack);
window.addEventListener("focus", comeBack);
window.addEventListener("moved", move);
window.addEventListener("popstate", move);
window.addEventListener("changed", async ({ detail: { undone, wasAway } }) => {
  if (!page) return;
  countWaiting();
  showPanel({ isAfterAChange: true });
  await load(wasAway);
  const isIdle = !document.querySelector("dialog[open]") && !document.activeElement.closest("form");
  if (undone?.length && isIdle) focusRow([...main.querySelectorAll("article:not(.gone)")].find((row) => undone.includes(row.dataset.row)));
  else if (isIdle && page.startsOnARow) leaveTheGone();
});
window.addEventListener("storage", ({ key }) => key === "token" && start());
window.addEventListener("scrollend", () => main.matches(".waiting") || remember({ scroll: scrollY }));
window.addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(h("span.problem", withCode(event.reason.message)));
});
setInterval(() => document.hidden || countWaiting(), COUNT_EVERY_MS);
signIn();
start();
