// Numbers and times, as the reader's own clock and language have them.

const DAY = { day: "numeric", month: "short", year: "numeric" };
// A bare date was stored as its first moment in UTC, which further west is still the day before.
const isADate = (time) => /^[^T]+(T00:00:00Z)?$/.test(time);

export const day = (time) => new Date(time).toLocaleDateString(undefined, isADate(time) ? { ...DAY, timeZone: "UTC" } : DAY);
export const moment = (time) => (isADate(time) ? day(time) : new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
export const isAhead = (time) => new Date(time) > new Date();

// As a date field has it.
export function dateField(time) {
  const at = new Date(time);
  return isADate(time) ? time.slice(0, 10) : new Date(at - at.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
export const memories = (n) => count(n, "memory", "memories");
export const capital = (text) => text.slice(0, 1).toUpperCase() + text.slice(1);
export const quoted = (text) => `“${text.length > 70 ? `${[...text].slice(0, 69).join("")}…` : text.replace(/\.$/, "")}”`;
export const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
