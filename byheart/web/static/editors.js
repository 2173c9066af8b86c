// The forms for a memory, a rule and a fact.
import { project } from "./address.js";
import { get } from "./api.js";
import { write } from "./changes.js";
import { h } from "./dom.js";
import { field, input, openForm, orAgain, select, textarea } from "./form.js";
import { capital, dateField, day, isAhead, quoted } from "./words.js";

export const CATEGORIES = Object.fromEntries(["preference", "decision", "entity", "case", "pattern", "event"].map((name) => [name, capital(name)]));
const ENFORCEMENTS = { remind: "Remind the agent", ask: "Ask me first", block: "Block the command" };
const KINDS = { "": "An ordinary memory", rule: "A rule: first in every brief" };

export const projectNames = () => [...document.querySelector("#project").options].map(({ value }) => value).filter(Boolean);

function where(name, chosen) {
  const choices = Object.fromEntries([["", "Every project (global)"], ...[...projectNames(), chosen].filter(Boolean).map((one) => [one, one])]);
  return field("Holds in", select(name, "Holds in", choices, chosen));
}

// As Memory.whole_text has it.
export const isCut = ({ text, detail }) => text.endsWith("…") && Boolean(detail?.startsWith(text.slice(0, -1)));
const saved = (verb) => (memory) => `${verb} ${quoted(memory.text)}.${isCut(memory) ? " All of it is kept. It is long, so an agent is given its start and told to fetch the rest." : ""}${
  ["forgotten", "superseded"].includes(memory.status) ? ` It has been ${memory.status} meanwhile, so no agent is given it until you restore it.` : ""}`;
const trimmed = (list) => list.split(",").map((one) => one.trim()).filter(Boolean);

function ruleFields({ rule = true, command = "", blocks, asks }) {
  return h("fieldset.pair",
    field("Command to watch for", input("command", rule ? command : "", { placeholder: "git push --force" }), "Its start. * stands for anything. May be left empty."),
    field("Before that command", select("enforcement", "Before that command", ENFORCEMENTS, blocks ? "block" : asks ? "ask" : "remind")));
}

export function addMemory() {
  const fields = [
    field("Text", textarea("text", "")),
    h("div.pair", where("project", project()), field("Category", select("category", "Category", { "": "Let byheart choose", ...CATEGORIES }))),
  ];
  openForm("Add a memory", fields, ({ text, project: owner, category }) =>
    write("POST", "add", { text, project: owner, category: category || null }, { says: saved("Added"), unchanged: "That memory is there already." }), "Add");
}

export function addRule() {
  const fields = [field("Text", textarea("text", "", 2)), ruleFields({}), where("project", project())];
  openForm("Add a rule", fields, (values) =>
    write("POST", "add", { ...values, rule: true }, { says: saved("Saved the rule"), unchanged: "That rule is there already, and stays as it is." }), "Add");
}

function patching({ id, text }) {
  let was = text;
  return (body, telling) => write("PATCH", id, { ...body, was }, telling).catch(orAgain(async () => { was = (await get(id)).text; }));
}

export function editMemory(memory, about = [memory.id]) {
  if (memory.fact) return correctFact(memory);
  const ruling = ruleFields(memory);
  const fields = [
    field("Text", textarea("text", isCut(memory) ? memory.detail : memory.text, isCut(memory) ? 12 : 4)),
    h("div.pair", where("move_to", memory.project ?? ""), field("It is", select("rule", "It is", KINDS, memory.rule ? "rule" : ""))),
    ruling,
    h("details", { open: Boolean(memory.detail) && !isCut(memory) }, h("summary", "Category, tags and detail"),
      h("div.pair", field("Category", select("category", "Category", CATEGORIES, memory.category)), field("Tags", input("tags", memory.tags.join(", ")))),
      !isCut(memory) && field("Detail", textarea("detail", memory.detail ?? ""))),
  ];
  const follow = (isARule) => { ruling.hidden = ruling.disabled = !isARule; };
  follow(memory.rule);
  const patch = patching(memory), isAGuess = memory.status === "candidate";
  const form = openForm(isAGuess ? "Reword the guess, and keep it" : memory.rule ? "Edit the rule" : "Edit the memory", fields, (_, edited) => {
    const body = { ...edited };
    if ("rule" in edited) body.rule = Boolean(edited.rule);
    if ("tags" in edited) body.tags = trimmed(edited.tags);
    if ("text" in edited && isCut(memory)) body.detail = "";
    return patch(body, { says: saved(isAGuess && "text" in edited ? "Saved and kept" : "Saved"), note: ({ text }) => `Saved as ${quoted(text)}.`, about });
  });
  form.elements.rule.addEventListener("change", ({ target }) => follow(Boolean(target.value)));
}

function factFields({ subject = "", predicate = "", object = "" }, since) {
  return [
    h("div.pair", field("Subject", input("subject", subject, { required: true, placeholder: "staging" })), field("Predicate", input("predicate", predicate, { required: true, placeholder: "listens on" }))),
    h("div.pair", field("Object", input("object", object, { required: true, placeholder: "6432", autofocus: Boolean(subject) })),
      field("True since", input("since", since, { type: "date", max: "9000-12-31" }), since ? null : "Empty is now. A later date waits until then.")),
  ];
}

// Today means now, so that it comes after whatever was true this morning. Another day is a bare date, as from the CLI,
// unless it is tomorrow here and has begun in UTC.
function start(date) {
  const today = dateField(new Date().toISOString()), bare = `${date}T00:00:00Z`;
  if (date === today) return new Date().toISOString();
  return date > today && !isAhead(bare) ? new Date(`${date}T00:00`).toISOString() : bare;
}

const stated = (verb) => (memory) => `${verb} ${quoted(memory.text)}${isAhead(memory.said_at) ? `, to hold from ${day(memory.said_at)}` : ""}.`;

// With `earlier`, the fact that follows that one.
export function addFact(earlier) {
  const fields = [factFields({ ...earlier?.fact, object: "" }, ""), where("project", earlier ? earlier.project ?? "" : project())];
  openForm(earlier ? "What is true now?" : "Add a fact", fields, ({ since, project: owner, ...fact }) =>
    write("POST", "facts", { fact, project: owner, since: since ? start(since) : null }, { says: stated("Added"), unchanged: "That fact holds then already." }), "Add");
}

function correctFact(memory) {
  const fields = [factFields(memory.fact, dateField(memory.said_at)), where("move_to", memory.project ?? "")];
  const patch = patching(memory);
  openForm("Correct the fact", fields, ({ subject, predicate, object }, { since, move_to }) =>
    patch({ fact: { subject, predicate, object }, since: since ? start(since) : null, move_to }, { says: stated("Saved"), about: [memory.id] }));
}
