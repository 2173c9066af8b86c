// The address holds the view: #memories?project=shop&q=port&page=2&memory=ID.

// These open the panel over a page.
export const PANELS = ["memory", "conversation", "run"];
const CLOSED = Object.fromEntries([...PANELS, "mark"].map((name) => [name, ""]));

export const view = () => location.hash.slice(1).split("?")[0];
export const fields = () => Object.fromEntries(new URLSearchParams(location.hash.split("?").slice(1).join("?")));
export const project = () => fields().project ?? "";

function address(name, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return `#${name}${query && `?${query}`}`;
}

export const toPage = (name, values = {}) => address(name, { project: project(), ...values });
export const changed = (values) => address(view(), { ...fields(), ...values });
export const toPanel = (values) => changed({ ...CLOSED, ...values });

export function go(href, { replace = false } = {}) {
  if (href === location.hash) return;
  if (replace) history.replaceState(history.state, "", href);
  else {
    remember({ scroll: scrollY });
    history.pushState({ prompt: href.startsWith(`#${view()}`) ? remembered().prompt : null }, "", href);
  }
  window.dispatchEvent(new Event("moved"));
}

// What belongs to this step of the history, and not in its address.
export const remember = (values) => history.replaceState({ ...history.state, ...values }, "");
export const remembered = () => history.state ?? {};
