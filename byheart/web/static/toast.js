// The line at the foot of the window that says what has just happened.
import { present } from "./dom.js";

const SECONDS = 12;
const box = document.querySelector("#toast");
let fading;

function fade() {
  if (box.matches(":hover, :focus-within")) fading = setTimeout(fade, 1000);
  else box.replaceChildren();
}

// Under an open dialog it could be neither seen nor pressed.
export function raiseToast() {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  if (box.parentNode !== top) top.append(box);
}

export function toast(...content) {
  raiseToast();
  box.replaceChildren(...present(content));
  clearTimeout(fading);
  fading = setTimeout(fade, SECONDS * 1000);
}
