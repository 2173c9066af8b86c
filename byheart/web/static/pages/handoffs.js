import { project } from "../address.js";
import { get } from "../api.js";
import { write } from "../changes.js";
import { action, button, empty, h, tag } from "../dom.js";
import { projectNames } from "../editors.js";
import { field, input, openForm, orAgain, select, textarea } from "../form.js";
import { list } from "../list.js";
import { capital, count, moment } from "../words.js";

const USUAL = ["goal", "done", "next", "blockers", "notes"];

const place = ({ branch, checkout }) => (branch && branch !== "HEAD" ? branch : checkout ? `no branch, in ${checkout}` : "the whole project");
const sections = (note) => (Object.keys(note.sections).length
  ? h("dl.sections", Object.entries(note.sections).map(([name, text]) => [h("dt", capital(name)), h("dd.lines", text)]))
  : h("p.meta", "Cleared."));

function edit(note) {
  const names = [...new Set([...USUAL, ...Object.keys(note?.sections ?? {})])];
  const projects = Object.fromEntries(projectNames().map((name) => [name, name]));
  const fields = [
    !note && h("div.pair", field("Project", select("Project", "For the project", projects, project())), field("Branch", input("Branch", ""), "Empty is the whole project.")),
    names.map((name, i) => field(capital(name), textarea(`${i}`, note?.sections[name] ?? "", 2))),
  ];
  let version = note?.version;
  openForm(note ? `The handoff for ${place(note)}` : "Write a handoff", fields, (values) => {
    const where = note ?? { project: values.Project ?? "", branch: values.Branch.trim() };
    const takeItsPlace = async () => {
      const { items } = await get("handoff/current", { project: where.project, limit: 500 });
      version = items.find(({ current }) => place(current) === place(where))?.current.version;
    };
    const written = names.map((name, i) => [name, values[i]]);
    const body = { project: where.project, branch: where.branch, version, sections: Object.fromEntries(written) };
    return write("POST", "handoff", body, { says: (saved) => `Saved the handoff as version ${saved.version}.` }).catch(orAgain(takeItsPlace));
  });
}

function row({ current, earlier }) {
  const { project: owner, version } = current;
  const clear = () => write("POST", "handoff", { project: owner, version, sections: {} }, { says: `Cleared the handoff for ${place(current)}.` });
  const restore = (note) => write("POST", "handoff", { project: owner, version, sections: note.sections }, { says: `Restored version ${note.version}.`, unchanged: "The handoff says that already." });
  return [
    h("div.row", tag(place(current), "strong"), h("span.meta", `${owner} · version ${version} · ${moment(current.at)}`),
      h("span.actions", Object.keys(current.sections).length > 0 && action("Clear", "f", clear), action("Edit", "e", () => edit(current)))),
    sections(current),
    earlier.length > 0 && h("details", h("summary", count(earlier.length, "earlier version")), earlier.map((note) =>
      h("div.side", h("div.row", h("span.meta", `Version ${note.version} · ${moment(note.at)}`), h("span.actions", action("Restore", null, () => restore(note)))), sections(note)))),
  ];
}

export default {
  title: "Handoffs",
  lead: "Each branch's note to whoever works on it next. It is in that branch's brief, and every version is kept.",
  open() {
    const { node, update } = list({
      load: (paging) => get("handoff/current", { project: project(), ...paging }),
      key: ({ current }) => `${current.project}:${place(current)}`,
      row, size: 20,
      nothing: () => empty("No handoff yet. Write one, or ask your agent to before it stops."),
    });
    return { nodes: node, buttons: projectNames().length > 0 && button("button.primary", "Write a handoff", "n", () => edit()), update };
  },
};
