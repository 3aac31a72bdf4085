// Drawing the view, and following the address.

function draw() {
  drawList();
  drawExhibits();
}

// An address that has no state yet was typed or linked to. For the others, the browser restores the scroll position.
function followAddress() {
  view = parseView(location.hash);
  draw();
  if (history.state !== null) return;
  goToPlace();
  remember({ asStep: false });
}

// A link to a place keeps the view. One that names filters replaces those that are set.
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const wanted = parseView(link.getAttribute("href"));
  change({ ...(Object.keys(wanted).length > 1 ? NO_FILTERS : {}), ...wanted });
  goToPlace();
}

setUpExhibits();
setUpList();
addEventListener("click", followLink);
addEventListener("popstate", followAddress);
followAddress();
