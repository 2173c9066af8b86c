import { fields, project } from "../address.js";
import { get } from "../api.js";
import { button, empty, fill, h, withCode } from "../dom.js";
import { addRule } from "../editors.js";
import { filters } from "../filters.js";
import { list } from "../list.js";
import { card, changesFor } from "../memory.js";
import { count, quoted } from "../words.js";

function verdict([rule]) {
  if (!rule) return "No rule fits it, so it would run.";
  const outcome = rule.blocks ? "It would be blocked by" : rule.asks ? "You would be asked first, because of" : "It would run, with a reminder of";
  return withCode(`${outcome} ${quoted(rule.text)}.`);
}

export default {
  title: "Rules",
  lead: "Standing instructions, always first in the brief. A rule with a command can remind, ask you first, or block.",
  open() {
    const rules = list({
      load: (paging) => get("list", { project: project(), rules: true, ...paging }),
      key: ({ id }) => id,
      row: (rule) => card(rule),
      summary: ({ total }) => total > 0 && count(total, "rule"),
      nothing: () => empty("No rules yet. Review offers one when you have had to repeat yourself."),
      picks: { value: (rule) => rule, actions: changesFor },
    });
    const label = "Try a command against the rules", outcome = h("p.verdict", { "aria-live": "polite" });
    const trial = filters(h("input", { type: "search", name: "command", placeholder: `${label}. Nothing is run.`, "aria-label": label, autocomplete: "off", maxlength: 2000 }));
    async function update(how) {
      const { command } = fields();
      const [show, fitting] = await Promise.all([rules.update(how), command && get("rules/fitting", { project: project(), command })]);
      return () => { show(); fill(outcome, fitting && verdict(fitting.items)); };
    }
    return { nodes: [trial, outcome, rules.node], buttons: button("button.primary", "Add a rule", "n", addRule), update };
  },
};
