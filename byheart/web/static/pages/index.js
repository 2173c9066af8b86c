// Each page has a `title`, a `lead` and `open()`, which gives its `nodes`, its `buttons` and an `update` as in list.js.
import archive from "./archive.js";
import context from "./context.js";
import facts from "./facts.js";
import handoffs from "./handoffs.js";
import log from "./log.js";
import memories from "./memories.js";
import overview from "./overview.js";
import recall from "./recall.js";
import review from "./review.js";
import rules from "./rules.js";
import runs from "./runs.js";
import sessions from "./sessions.js";

export const PAGES = { review, overview, memories, rules, facts, handoffs, sessions, archive, log, context, recall, runs };
export const GROUPS = [["review", "overview"], ["memories", "rules", "facts", "handoffs"], ["sessions", "archive", "log"], ["context", "recall", "runs"]];
