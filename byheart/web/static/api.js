// Requests. The token is kept for this origin, so that a second tab is signed in too.

export function signIn() {
  if (!location.hash.startsWith("#token=")) return false;
  localStorage.token = location.hash.slice("#token=".length);
  history.replaceState({}, "", "#");
  return true;
}

export async function send(method, path, body) {
  const reply = await fetch(`/memory/${path}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent(localStorage.token ?? "")}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => { throw new Error("The server has gone. Run `byheart web` again."); });
  if (reply.status === 401) throw new Error("You are not signed in. Run `byheart web`, or open the link that it prints.");
  const result = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(`${result.error} ${result.hint}`), { isAConflict: reply.status === 409 });
  return result;
}

export const get = (path, fields = {}) =>
  send("GET", `${path}?${new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0))}`);
