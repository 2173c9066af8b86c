import { project, toPage } from "../address.js";
import { get } from "../api.js";
import { code, empty, fill, h, withCode } from "../dom.js";
import { list } from "../list.js";
import { card, link } from "../memory.js";
import { count, day, memories, moment, sum } from "../words.js";

const REPEATS_SHOWN = 5;

const tile = (label, value, note, href) => h(href ? "a.card" : "div.card", { href }, h("span.meta", label), h("strong", value.toLocaleString()), h("span.meta", note));

function tiles({ status, days, review, given }) {
  return h("div.tiles",
    tile("To review", review, review ? "open the queue" : "nothing waits", toPage("review")),
    tile("Memories", status.memories.active, `${sum(days.slice(-7), "learned").toLocaleString()} learned this week`, toPage("memories")),
    tile(`Given in ${given.days} days`, given.memories, given.sessions ? `to ${count(given.sessions, "session")}, ${Math.round(given.tokens / given.sessions).toLocaleString()} tokens each` : "to no session yet", toPage("sessions")),
    tile("Still repeated", given.memories ? given.repeated.length : "–", "after an agent was given it"));
}

function warnings({ status, connected }) {
  const problems = [status.last_error, status.capped, status.set_aside.length > 0 && `${count(status.set_aside.length, "excerpt")} set aside. See \`byheart status\`.`];
  if (!connected.length) problems.unshift("No agent is connected, so nothing is learned or given by itself. Run `byheart setup --apply`.");
  return problems.filter(Boolean).map((text) => h("p.card.warn", withCode(text)));
}

function ranking(title, rows, nothing, hint) {
  return h("div", h("h2", title), h("div.card", rows.length
    ? [h("ul", rows.slice(0, REPEATS_SHOWN).map(({ memory, sessions }) => h("li", link(memory.id, withCode(memory.text)), h("span.meta", ` ${count(sessions, "session")}${memory.rule ? ", a rule" : ""}`)))), hint]
    : h("p.meta", nothing)));
}

function chart(days) {
  const most = Math.max(1, ...days.map(({ learned }) => learned));
  const bars = days.map(({ day: date, learned }) => {
    const bar = h("div", { title: `${day(date)}: ${learned}` });
    bar.style.height = `${100 * learned / most}%`;
    return bar;
  });
  return h("div.card", h("p.meta", `Learned each day: ${sum(days, "learned").toLocaleString()} in ${days.length} days`), h("div.bars", { "aria-hidden": "true" }, bars),
    h("div.row.meta", day(days[0].day), h("span.actions", "today")));
}

function health({ status, connected }) {
  const { stale, at_risk: atRisk, conflicts } = status.health, read = Object.values(status.captured).sort().at(-1);
  const filter = (n, words, href) => (n ? h("a", { href }, words) : words);
  return h("div.card",
    h("p", filter(stale, `${stale.toLocaleString()} stale`, toPage("memories", { only: "stale" })), " · ",
      filter(atRisk, `${memories(atRisk)} about to be forgotten`, toPage("memories", { only: "at_risk" })), " · ", filter(conflicts, count(conflicts, "conflict"), toPage("review"))),
    h("p.meta", connected.length ? `Connected: ${connected.join(", ")}.` : "No agent is connected.",
      read && ` Transcripts were last read ${moment(read)}.`, status.pending > 0 && ` ${count(status.pending, "transcript is", "transcripts are")} unread.`),
    h("p.meta", status.judge_is_paid ? `The ${status.judge} judge has spent $${status.today.cost_usd.toFixed(2)} of $${status.daily_usd.toFixed(2)} today (UTC), in all projects.` : "The local judge is free."));
}

export default {
  title: "Overview",
  lead: "What was learned, what your agents were given, and what you still had to say again.",
  open() {
    const [above, below] = [h("div"), h("div")];
    let found;
    const recent = list({
      load: async () => {
        found = await get("overview", { project: project(), utc_offset: -new Date().getTimezoneOffset() });
        return { items: found.recent, total: found.recent.length };
      },
      key: ({ id }) => id,
      row: (memory) => card(memory),
      size: 6,
      nothing: () => empty("Nothing is learned yet. Start with", code("byheart curate --auto")),
    });
    async function update(how) {
      const show = await recent.update(how), { given, days } = found;
      return () => {
        fill(above, [warnings(found), tiles(found),
          given.sessions > 0 && h("div.pair",
            ranking("You still had to repeat", given.repeated, "Nothing, as far as the judge noticed.", given.repeated.some(({ memory }) => !memory.rule) && h("p.meta", "A rule comes first in every brief. Open one and edit it to make it a rule.")),
            ranking("Given most often", given.most_given, "Only handoffs and notes of earlier sessions.")),
          sum(days, "learned") > 0 && chart(days), h("h2", "Latest")]);
        fill(below, [h("h2", "Health"), health(found)]);
        show();
      };
    }
    return { nodes: [above, recent.node, below], update };
  },
};
