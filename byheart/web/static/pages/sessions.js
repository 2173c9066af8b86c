import { project, toPanel } from "../address.js";
import { get } from "../api.js";
import { code, empty, h, tag, withCode } from "../dom.js";
import { list } from "../list.js";
import { count, memories, moment, sum } from "../words.js";

const OCCASIONS = { SessionStart: "At the start", UserPromptSubmit: "With a prompt", PreToolUse: "Before a command or an edit" };

function row({ session, injections, texts }) {
  const given = injections.filter(({ tokens }) => tokens);
  const occasion = ({ event, at, tokens, memories: ids }) => [
    h("p.meta", `${OCCASIONS[event] ?? "After a command"} · ${moment(at)} · ${count(tokens, "token")}`),
    h("ul", ids.filter((id) => id in texts).map((id) => h("li", h("a.text", { href: toPanel({ memory: id }) }, withCode(texts[id])))))];
  return [
    session.intent ? h("a.text", { href: toPanel({ conversation: session.id }), "data-key": "Enter" }, withCode(session.intent)) : h("p", "No prompt yet"),
    session.summary && h("blockquote", session.summary),
    h("div.row", tag(session.agent, "strong"), session.status !== "ended" && tag(session.status), session.branch && tag(session.branch),
      session.parent && tag(`continues ${session.parent.slice(0, 8)}`),
      h("span.meta", [session.project, moment(session.started_at), session.id.slice(0, 8)].filter(Boolean).join(" · "))),
    session.working_state && h("details", h("summary", "Where it stopped"), h("p.lines", session.working_state)),
    given.length > 0 && h("details", h("summary", `Given ${memories(Object.keys(texts).length)}, ${count(sum(given, "tokens"), "token")}`), given.map(occasion)),
  ];
}

export default {
  title: "Sessions",
  lead: "Where work stopped, and what each session was told. Open one to read it.",
  open() {
    const { node, update } = list({
      load: (paging) => get("sessions", { project: project(), ...paging }),
      key: ({ session }) => session.id,
      row, isNews: true, size: 25,
      summary: ({ total }) => total > 0 && count(total, "session"),
      nothing: () => empty("No sessions yet. They are tracked after", code("byheart setup --apply")),
    });
    return { nodes: node, update };
  },
};
