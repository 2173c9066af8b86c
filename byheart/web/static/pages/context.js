import { changed, fields, go, project, remember, remembered, toPanel } from "../address.js";
import { get, send } from "../api.js";
import { refresh } from "../changes.js";
import { empty, fill, h, setValue, withCode } from "../dom.js";
import { field } from "../form.js";
import { capital, count } from "../words.js";

const PAUSE_MS = 200;
// A longer prompt is kept in the browser's history, and not in the address.
const LONGEST_IN_THE_ADDRESS = 2000;
// As relevance.py has it.
const COMPARED = 2000;

function item({ id, text }, passages) {
  const href = id && toPanel(passages.some((passage) => passage.id === id) ? { conversation: id } : { memory: id });
  const words = withCode(text.length > 400 ? `${text.slice(0, 400)}…` : text);
  return href ? h("a.text", { href }, words) : h("p", words);
}

function leftOut(decisions) {
  return [...Map.groupBy(decisions, ({ reason }) => reason)].map(([reason, some]) =>
    h("details.card", { open: some.length <= 3 }, h("summary", `${capital(reason)} (${some.length.toLocaleString()})`), h("ul", some.map((one) => h("li", item(one, []))))));
}

function caveat(branch, { names, checked_out: checkedOut }) {
  if (!branch || checkedOut.includes(branch)) return null;
  if (!names.includes(branch)) return h("p.card.warn", `No branch ${branch} is known, so this is what a new one would be given.`);
  return checkedOut.length > 0 && h("p.meta", `${branch} is not checked out, so CLAUDE.md and AGENTS.md are read as they are on ${checkedOut[0] || "the checkout"}.`);
}

function result(given, prompt) {
  const all = [...given.explain, ...given.explain_notes], place = ({ id, text }) => given.text.indexOf(id ? `[${id.slice(0, 8)}]` : text.slice(0, 30));
  const [taken, left] = [all.filter((one) => one.included).sort((a, b) => place(a) - place(b)), all.filter((one) => !one.included)];
  return [
    !project() && h("p.card.warn", "No project is chosen, so only global memories count."),
    prompt.length > COMPARED && h("p.meta", `The prompt has ${count(prompt.length, "character")}. Memories are matched to its first and its last ${(COMPARED / 2).toLocaleString()}.`),
    given.text ? h("div.card", h("p.meta", `${prompt ? "Added to this prompt" : "The brief at a session's start"}: ${count(given.tokens, "token")}`), h("pre", { tabindex: 0 }, given.text))
      : empty(prompt ? "This prompt would be given nothing." : "The agent would be given nothing."),
    prompt && given.text && h("p.meta", "A session is not given again what it has had, in its brief or with an earlier prompt."),
    taken.length > 0 && h("h2", "Why each is given"),
    taken.map((one) => h("div.card", item(one, given.passages), h("p.meta", `${capital(one.reason)}.`))),
    left.length > 0 && [h("h2", "Left out"), leftOut(left)],
  ];
}

export default {
  title: "Context preview",
  lead: "Exactly what an agent would be given, and why.",
  open() {
    const prompt = h("textarea", { rows: 3, placeholder: "Type or paste a prompt. With none, you see the brief at a session's start." });
    const branch = h("input", { list: "branches", autocomplete: "off", maxlength: 255, disabled: !project() }), names = h("datalist", { id: "branches" }), shown = h("div");
    const branches = get("branches", { project: project() }).catch(() => ({ current: null, names: [], checked_out: [] }));
    let timer;

    function apply() {
      if (!form.isConnected) return;
      const isLong = prompt.value.length > LONGEST_IN_THE_ADDRESS, before = location.hash;
      remember({ prompt: isLong ? prompt.value : null });
      go(changed({ q: isLong ? "" : prompt.value, branch: branch.value.trim() }), { replace: true });
      if (location.hash === before) refresh();
    }

    const oninput = () => { clearTimeout(timer); timer = setTimeout(apply, PAUSE_MS); };
    function onaddressed() {
      setValue(prompt, fields().q ?? remembered().prompt ?? "");
      setValue(branch, fields().branch ?? "");
    }
    const form = h("form.preview", { oninput, onaddressed, onsubmit: (event) => event.preventDefault() }, field("Prompt", prompt), field("Branch", branch), names);
    onaddressed();

    async function update() {
      const known = await branches, query = prompt.value.trim();
      branch.placeholder = known.current ?? (project() ? "any" : "choose a project");
      fill(names, known.names.map((value) => h("option", { value })));
      const given = await send("POST", "context", { project: project(), query: query || null, branch: fields().branch ?? known.current, explain: true });
      return () => fill(shown, [caveat(fields().branch, known), result(given, query)]);
    }
    return { nodes: [form, shown], update };
  },
};
