import { get } from "../api.js";
import { code, empty, h, tag } from "../dom.js";
import { list } from "../list.js";
import { count, moment } from "../words.js";

const row = ({ run, log }) => [
  h("p", `${run.repo}#${run.issue} ${run.title}`),
  run.reason && h("blockquote", run.reason),
  h("div.row", tag(run.state, ["parked", "failed", "interrupted", "waiting"].includes(run.state) ? "warn" : "good"),
    h("span.meta", `${count(run.attempts, "attempt")} · $${run.cost_usd.toFixed(2)} · ${moment(run.updated_at)}`),
    /^https?:/.test(run.pull_request) && h("a.actions", { href: run.pull_request, target: "_blank", rel: "noreferrer" }, "Pull request")),
  log && h("details", h("summary", "The end of its log"), h("pre", { tabindex: 0 }, log)),
];

export default {
  title: "Orchestrator",
  lead: "Issues that it has worked on, in all projects.",
  open() {
    const { node, update } = list({
      load: (paging) => get("runs", paging),
      key: ({ run }) => `${run.repo}#${run.issue}`,
      row, isNews: true, size: 20,
      nothing: () => empty("No runs yet. Start one with", code("byheart agent-run --repo OWNER/NAME --issue N")),
    });
    return { nodes: node, update };
  },
};
