// Each page: its title, a line on what it is for, and a function that loads its content.
import { api, change, count, day, empty, h, live, moment, openDialog, paged, project } from "./dom.js";
import { action, card, edit, said } from "./memory.js";

const typed = { memories: {}, context: {}, archive: {} };
const search = (label) => h("input", { type: "search", name: "q", placeholder: label, "aria-label": label });
const choice = (name, label, options) => h("select", { name, "aria-label": label }, Object.entries(options).map(([value, text]) => h("option", { value }, text)));
const named = (...names) => Object.fromEntries(names.map((name) => [name, name[0].toUpperCase() + name.slice(1)]));
const tile = (label, value, ...more) => h("div.card", h("span.meta", label), h("strong", value), more);
const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);

async function overview() {
  const { status, days, recent, review } = await api("overview");
  const week = days.slice(-7), most = Math.max(1, ...days.map((d) => d.learned));
  const bars = days.map((d) => {
    const bar = h("div", { title: `${day(d.day)}: ${d.learned}` });
    bar.style.height = `${100 * d.learned / most}%`;
    return bar;
  });
  const problems = [status.last_error, status.capped, status.set_aside.length && `${count(status.set_aside.length, "excerpt")} set aside.`].filter(Boolean);
  const captured = Object.entries(status.captured).map(([agent, at]) => h("p", agent, h("span.meta", ` last captured ${moment(at)}`)));
  return [
    problems.map((text) => h("p.card.warn", text)),
    h("div.tiles",
      tile("Learned this week", `${sum(week, "learned")}`, h("span.meta", `${count(status.memories.active, "memory", "memories")} in all`)),
      tile("Given this week", sum(week, "injected_tokens").toLocaleString(), h("span.meta", "tokens, to agents")),
      tile("Spent today", `$${status.today.cost_usd.toFixed(2)}`, h("span.meta", status.judge === "local" ? "the local judge is free" : `of $${status.daily_usd.toFixed(2)}`),
        status.judge !== "local" && h("progress", { value: status.today.cost_usd, max: status.daily_usd || 1, "aria-label": "Spend against the cap" })),
      tile("To review", `${review}`, review ? h("a.meta", { href: "#review" }, "Open the queue") : h("span.meta", "nothing waits"))),
    h("div.card", h("p.meta", "Memories learned each day"), h("div.bars", { role: "img", "aria-label": `${sum(days, "learned")} in 30 days` }, bars),
      h("div.row.meta", day(days[0].day), h("span.push", "today"))),
    h("h2", "Latest"),
    recent.length ? recent.map((memory) => card(memory)) : empty("Nothing is learned yet. Start with", "byheart curate --auto"),
    h("h2", "Health"),
    h("div.card", captured.length ? captured : h("p", "No agent has been captured yet."),
      h("p.meta", `${count(status.pending, "transcript")} pending · ${status.health.stale} stale · ${status.health.at_risk} about to be forgotten · ${count(status.health.conflicts, "conflict")}`)),
  ];
}

function memories() {
  const controls = [
    search("Search memories"),
    choice("category", "Category", { "": "Any category", ...named("preference", "decision", "entity", "case", "pattern", "event") }),
    choice("status", "Status", named("active", "candidate", "superseded", "forgotten", "all")),
    choice("scope", "Scope", { all: "Own and shared", project: "This project", shared: "Shared" }),
  ];
  return live(typed.memories, controls, (values) => {
    const isFiltered = (values.status ?? "active") !== "active" || (values.scope ?? "all") !== "all";
    const nothing = Object.values(values).some(Boolean) ? empty("Nothing matches. Try fewer words or filters.") : empty("No memories yet. Start with", "byheart curate --auto");
    return paged(values.q && !isFiltered ? "search" : "list", values, (memory) => card(memory), nothing);
  });
}

function review() {
  return paged("review", {}, (item) => {
    const settle = (label, id, accept) => action(label, () => change(accept ? "Accepted." : "Rejected.", `${id}/review`, { accept, kind: item.kind }, "POST"));
    const isConflict = item.kind === "conflict";
    return h("section", h("h2", named(item.kind)[item.kind]), h("p.meta", item.reason),
      card(item.memory, [settle("Accept", item.id, true), action("Edit", () => edit(item.memory)), settle("Reject", item.id, false)]),
      item.others.map((other) => card(other, isConflict ? [settle("Accept", other.id, true)] : [])));
  }, empty("Nothing waits for you. Weak signals, conflicts and stale memories will appear here."));
}

async function sessions() {
  const restore = (version) => change("Restored.", "handoff/restore", { version }, "POST");
  const latest = new Map();
  const isCurrent = ({ branch = "", checkout, version }) => {
    const place = branch === "HEAD" ? checkout : branch;
    if (!latest.has(place)) latest.set(place, version);
    return latest.get(place) === version;
  };
  const handoff = (note) => h("div.card",
    Object.entries(note.sections).map(([name, text]) => h("p.lines", h("span.meta", `${name}: `), text)),
    h("div.row.meta", [`Version ${note.version}`, note.branch, moment(note.at)].filter(Boolean).join(" · "), h("span.push", !isCurrent(note) ? action("Restore", () => restore(note.version)) : h("span.tag.good", "current"))));
  const row = ({ session, injections }) => h("article.card",
    h("p", session.intent || "No prompt yet"), session.summary && h("blockquote", session.summary),
    h("div.row", h("span.tag.strong", session.agent), h("span.tag", session.status), session.branch && h("span.tag", session.branch),
      h("span.meta", `${session.id.slice(0, 8)} · ${session.project} · ${moment(session.started_at)}`),
      session.parent && h("span.tag", `continues ${session.parent.slice(0, 8)}`)),
    h("details", h("summary.meta", `Working state, and ${count(sum(injections, "tokens"), "token")} given`), h("p.lines", session.working_state),
      injections.filter((given) => given.tokens).map((given) => h("p.meta", `${given.event}: ${given.tokens} tokens `, given.memories.map((id) => action(id.slice(0, 8), async () => openDialog(card(await api(id)))))))));
  return [
    h("h2", "Handoff"),
    project() ? await paged("handoff", {}, handoff, empty("This project has no handoff. Write one with", "byheart handoff set")) : empty("Choose a project to see its handoff."),
    h("h2", "Sessions"),
    await paged("sessions", {}, row, empty("No sessions yet. They are tracked after", "byheart setup --apply")),
  ];
}

function context() {
  return live(typed.context, [search("Type a prompt, or nothing for the start brief")], async ({ q }) => {
    const given = await api("context", { query: q, explain: true });
    return [
      !project() && h("p.meta", "No project is chosen, so only global memories count."),
      given.text ? h("div.card", h("p.meta", count(given.tokens, "token")), h("pre", given.text)) : empty("The agent would be given nothing."),
      given.explain.length > 0 && h("h2", "Why"),
      given.explain.slice(0, 12).map((d) => h("div.card", h("p", d.text), h("div.row", h(d.included ? "span.tag.good" : "span.tag", d.included ? "given" : "left out"), h("span.meta", d.reason)))),
    ];
  });
}

async function rules() {
  const text = h("input", { required: "", "aria-label": "New rule", placeholder: project() ? `A new rule for ${project()}` : "A new rule for every project" });
  const onsubmit = (event) => { event.preventDefault(); return change("Rule added.", "add", { text: text.value, rule: true }, "POST"); };
  return [h("form.row", { onsubmit }, text, h("button.primary", "Add rule")), await paged("list", { rules: true }, (rule) => card(rule), empty("No rules yet. Add one above."))];
}

const facts = () => paged("facts", {}, (memory) => h("div.card",
  h("p", `${memory.fact.subject} ${memory.fact.predicate} `, h("b", memory.fact.object)),
  h("div.row", h(memory.retired_at ? "span.tag" : "span.tag.good", memory.retired_at ? "closed" : "holds"),
    h("span.meta", `${day(memory.said_at)} to ${memory.retired_at ? day(memory.retired_at) : "now"} · ${memory.project ?? "everywhere"}`))),
empty("No facts yet. Record one with", "byheart fact add SUBJECT PREDICATE OBJECT"));

function archive() {
  const open = async (id) => {
    const passage = await api(`passages/${id}`);
    openDialog(h("h1", "In its conversation"), [...passage.before, passage, ...passage.after].map((p) => said(p, p === passage)));
  };
  const row = (passage) => h("article.card", h("button.text.lines", { onclick: () => open(passage.id) }, passage.text),
    h("div.row", h("span.tag.strong", passage.speaker), h("span.meta", `${passage.project ?? "everywhere"} · ${moment(passage.said_at)}`)));
  return live(typed.archive, [search("Search what was said")], ({ q }) =>
    q ? paged("search", { q, within: "archive", limit: 20 }, row, empty("Nothing matches.")) : empty("Type an error, a command or a question."));
}

function recall() {
  const results = h("div", empty("It searches for a few words of each stored text, and counts how often that text is in the top five."));
  const onclick = async () => {
    results.replaceChildren(empty("Searching…"));
    const check = await api("recall-check"), parts = { Memories: check.memories, Archive: check.archive, Both: check.all };
    results.replaceChildren(
      h("div.tiles", Object.entries(parts).map(([name, part]) => tile(name, part.probes ? `${Math.round(100 * part.recall)}%` : "–", h("span.meta", count(part.probes, "probe"))))),
      ...check.all.misses.map((miss) => h("div.card", h("p.meta", `Missed for “${miss.query}”`), miss.text)));
  };
  return [h("form.row", h("button.primary", { type: "button", onclick }, "Run the check")), results];
}

const runs = () => paged("runs", {}, ({ run, log }) => h("article.card",
  h("p", `${run.repo}#${run.issue} ${run.title}`), run.reason && h("blockquote", run.reason),
  h("div.row", h(["parked", "failed", "interrupted", "waiting"].includes(run.state) ? "span.tag.warn" : "span.tag.good", run.state),
    h("span.meta", `${count(run.attempts, "attempt")} · $${run.cost_usd.toFixed(2)} · ${moment(run.updated_at)}`),
    /^https?:/.test(run.pull_request) && h("a.push", { href: run.pull_request, target: "_blank", rel: "noreferrer" }, "Pull request")),
  log && h("details", h("summary.meta", "Log"), h("pre", log))),
empty("No runs yet. Start one with", "byheart agent-run --repo OWNER/NAME --issue N"));

export const pages = {
  overview: ["Overview", "What was learned, what agents were given, and what it cost.", overview],
  memories: ["Memories", "Open one to see the words that it came from.", memories],
  review: ["Review", "What byheart will not decide without you.", review],
  sessions: ["Sessions", "Where work stopped, and what each session was told.", sessions],
  context: ["Context preview", "Exactly what an agent would be given.", context],
  rules: ["Rules", "Standing instructions, always first in the brief.", rules],
  facts: ["Facts", "What was true, and when.", facts],
  archive: ["Archive", "What was said, word for word.", archive],
  recall: ["Recall check", "How well search finds what is in your store.", recall],
  runs: ["Runs", "Issues that the orchestrator has worked on.", runs],
};
