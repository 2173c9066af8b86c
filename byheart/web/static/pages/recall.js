import { project } from "../address.js";
import { get } from "../api.js";
import { button, empty, fill, h } from "../dom.js";
import { count } from "../words.js";

const tile = ([name, { probes, recall }]) =>
  h("div.card", h("span.meta", name), h("strong", probes ? `${Math.round(100 * recall)}%` : "–"), h("span.meta", count(probes, "probe")));

export default {
  title: "Recall check",
  lead: "How well search finds what is in your store.",
  open() {
    const results = h("div", { "aria-live": "polite" }, empty("It searches for a few words of each stored text, and counts how often that text is in the top five."));
    async function run() {
      fill(results, empty("Searching…"));
      const { memories, archive, all } = await get("recall-check", { project: project() });
      fill(results, [h("div.tiles", Object.entries({ Memories: memories, Archive: archive, Both: all }).map(tile)),
        all.misses.map((miss) => h("div.card", h("p.meta", `Missed for “${miss.query}”`), miss.text))]);
    }
    return { nodes: results, buttons: button("button.primary", "Run the check", null, run), update: async () => () => {} };
  },
};
