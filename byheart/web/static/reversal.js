// What undoing a run would do, before it is done.
import { fields, go, toPanel } from "./address.js";
import { get } from "./api.js";
import { write } from "./changes.js";
import { button, empty, h, tag, withCode } from "./dom.js";
import { capital, count, moment } from "./words.js";

const MOST_SHOWN = 100;
const ACTORS = {
  save: "Saved", edited: "Edited", forgotten: "Forgotten", review: "Answered in review", fact: "A fact", rule: "A rule",
  handoff: "A handoff", upkeep: "Kept in step with the code", evolve: "Consolidated", mcp: "Saved by an agent", undo: "An undo",
};

export function actor(name) {
  const [job, by] = name.split(":");
  return job === "curate" ? `Learned from transcripts${by ? ` (${by} judge)` : ""}` : ACTORS[job] ?? capital(name);
}

function effect({ before, after }) {
  if (!after) return "is removed";
  if (before?.status !== after.status) return `becomes ${after.status}`;
  if (before.project !== after.project) return `goes back to ${after.project ?? "global"}`;
  return before.text === after.text ? "is as it was" : "gets this wording back";
}

export async function reversal(id) {
  const { run, actor: who, at, reverted, memories: all } = await get(`log/${encodeURIComponent(id)}`);
  const memories = all.filter((one) => !(one.after ?? one.before).derived), others = reverted - memories.length;
  const undo = async () => {
    await write("POST", "undo", { run }, { says: (done) => `Reverted ${count(done.reverted, "change")} of run ${run}.`, unchanged: "That run is undone already." });
    if (fields().run === id) go(toPanel({}));
  };
  return [
    h("h2", actor(who)),
    h("p.meta", `Run ${run} · ${moment(at)}`),
    reverted ? h("div.row", button("button.primary", "Undo this run", null, undo), h("span.meta", "What later runs changed stays."))
      : empty("Nothing of this run is left to undo."),
    reverted > 0 && h("h3", "If you undo it"),
    others > 0 && h("p", `${count(others, "record")} of handoffs, conflicts, links, answers or notes ${others === 1 ? "is" : "are"} as before.`),
    memories.length > 1 && h("p", `${memories.length.toLocaleString()} memories and guesses change:`),
    memories.slice(0, MOST_SHOWN).map((one) => h("div.card", h("p", withCode((one.after ?? one.before).text)), tag(effect(one), "warn"))),
    memories.length > MOST_SHOWN && h("p.meta", `and ${(memories.length - MOST_SHOWN).toLocaleString()} more`),
  ];
}
