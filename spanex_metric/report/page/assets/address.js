"use strict";
// The whole view is in the address, as in #instances&type=antonym. The page is drawn from it, and from nothing else.

const byId = (id) => document.getElementById(id);

function parseView(hash) {
  const entries = [...new URLSearchParams(hash.slice(1))];
  const [place] = entries.find(([, value]) => value === "") ?? [""];
  return { ...Object.fromEntries(entries.filter(([, value]) => value !== "")), place };
}

function hashOf({ place, ...settings }) {
  const query = new URLSearchParams(Object.entries(settings).filter(([, value]) => value)).toString();
  return `#${[encodeURIComponent(place), query.replaceAll("%2C", ",")].filter(Boolean).join("&")}`;
}

let view = parseView(location.hash);

// For the settings that are lists.
const itemsOf = (name) => view[name]?.split(",").filter(Boolean) ?? [];

function remember({ asStep }) {
  const address = new URL(location.href);
  address.hash = hashOf(view);
  if (asStep && address.href !== location.href) history.pushState({}, "", address);
  else history.replaceState({}, "", address);
}

// The control that was used stays where it is on the screen, and keeps the focus even if it is drawn anew.
function change(changes, control, asStep = true) {
  const before = control?.getBoundingClientRect().top;
  view = { ...view, ...changes };
  remember({ asStep }); // First, so that Back returns to the scroll position before the change.
  draw();
  const again = control && byId(control.id);
  if (!again) return;
  scrollBy(0, again.getBoundingClientRect().top - before);
  again.focus({ preventScroll: true });
}

function goToPlace() {
  const target = byId(view.place);
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  (target.closest("tr") ?? target).scrollIntoView({ block: target.closest("tr") ? "center" : "start" });
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}
