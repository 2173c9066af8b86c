// A second click may land on another control, which the first has put under the pointer or has uncovered.

const SLOW_MS = 1000;
const STILL_PX = 5;
const CHANGING = "article button, .selection button:not([data-key='*']), #panel .card button";
let first = null;

const isWhereItWas = ({ clientX, clientY }) => first && Math.hypot(clientX - first.clientX, clientY - first.clientY) <= STILL_PX;

window.addEventListener("pointermove", (event) => { if (!isWhereItWas(event)) first = null; });
window.addEventListener("click", (event) => {
  const { detail: clicks, target, timeStamp } = event;
  if (!clicks) return;  // By a key.
  const isDouble = clicks > 1 && target.closest("button, article a, dialog a");
  const isSlowDouble = isWhereItWas(event) && timeStamp - first.timeStamp < SLOW_MS && target.closest(CHANGING);
  if (isDouble || isSlowDouble) {
    event.preventDefault();
    event.stopPropagation();
  } else first = target.closest("button") && event;
}, true);
