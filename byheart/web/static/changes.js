// Writing, and undoing. Undo only ever names a run that this page has made.
import { send } from "./api.js";
import { action, h, withCode } from "./dom.js";
import { toast } from "./toast.js";

const done = [];
let queue = Promise.resolve(), pending = 0;

// By the key of a row or the id of a memory: the last change to it, for a row that has left its list.
export const notes = new Map();

// One at a time, so that quick keys and their undo keep their order. A failure that no caller takes becomes a toast.
async function inTurn(work) {
  pending += 1;
  const result = queue.then(work).finally(() => { pending -= 1; });
  queue = result.catch(() => {});
  return result;
}

export const isWriting = () => pending > 0;
export const refresh = (detail = {}) => window.dispatchEvent(new CustomEvent("changed", { detail }));
const say = (text, notices = []) => h("span", withCode([text, ...notices].join(" ")));
export const undoButton = (change) => action("Undo", null, () => undo(change));

// `says` and `note` may be functions of the reply. `about` has the keys and ids that are to show the `note`:
// by default the id in the reply.
export function write(method, path, body, { says, note, about, unchanged = "Nothing was changed." }) {
  return inTurn(async () => {
    const result = await send(method, path, body).finally(() => setTimeout(refresh));
    const run = "undone_by" in result ? result.undone_by : result.run;
    const worded = (words) => (typeof words === "function" ? words(result) : words);
    if (!run) {
      toast(say(unchanged, result.notices));
      return result;
    }
    const change = { run, says: worded(says), note: worded(note ?? says), about: about ?? [result.id ?? run] };
    done.push(change);
    for (const key of change.about) notes.set(key, change);
    toast(say(change.says, result.notices), undoButton(change));
    return result;
  });
}

// With no change named, the last one that is still standing.
export function undo(named) {
  return inTurn(async () => {
    const change = named ?? done.at(-1);
    if (!done.includes(change)) return toast(say(named ? "That is undone already." : "This page has done nothing to undo. The Log has earlier changes."));
    const result = await send("POST", "undo", { run: change.run });
    done.splice(done.indexOf(change), 1);
    for (const key of change.about) if (notes.get(key) === change) notes.delete(key);
    toast(say(result.reverted && !result.changed_since ? `Undone: ${change.says}` : "What has been changed again since stays as that left it.", result.notices));
    refresh({ undone: change.about });
  });
}
