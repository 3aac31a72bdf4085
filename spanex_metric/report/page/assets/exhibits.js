// Figures and tables: their scale, their folds, and taking them away.

const DEFAULT_SCALE = document.body.dataset.scale;
const PICTURE_WIDTH = 2400;

function drawExhibits() {
  const scale = ["raw", "per-word"].includes(view.scale) ? view.scale : DEFAULT_SCALE;
  document.body.dataset.scale = scale;
  for (const button of document.querySelectorAll("button[data-scale]")) button.setAttribute("aria-pressed", button.dataset.scale === scale);
  for (const fold of document.querySelectorAll("details")) fold.open = itemsOf("open").includes(fold.id);
  document.querySelector(".target")?.classList.remove("target");
  byId(view.place)?.classList.add("target");
}

function noteFold(fold) {
  const open = itemsOf("open");
  if (fold.open === open.includes(fold.id)) return;
  view.open = (fold.open ? [...open, fold.id] : open.filter((id) => id !== fold.id)).join();
  remember({ asStep: false });
}

function asPng(image) {
  const canvas = document.createElement("canvas");
  canvas.width = PICTURE_WIDTH;
  canvas.height = (PICTURE_WIDTH * image.naturalHeight) / image.naturalWidth;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function downloadedText(link) {
  return new TextDecoder().decode(Uint8Array.from(atob(link.href.split(",")[1]), (character) => character.charCodeAt(0)));
}

const COPYING = {
  image: (figure) => navigator.clipboard.write([new ClipboardItem({ "image/png": asPng(figure.querySelector("img")) })]),
  latex: (figure) => navigator.clipboard.writeText(downloadedText(figure.querySelector("a[download$='.tex']"))),
  passage: (figure) => navigator.clipboard.writeText(figure.querySelector(".passage").textContent),
};

async function copy(button, status) {
  try {
    await COPYING[button.dataset.copy](button.closest("figure"));
    status.textContent = " Copied.";
    setTimeout(() => status.replaceChildren(), 2000);
  } catch {
    status.textContent = " The browser does not allow copying here. Download or select it instead.";
  }
}

function setUpExhibits() {
  for (const button of document.querySelectorAll("button[data-copy]")) {
    const status = button.parentElement.appendChild(element("span", { role: "status" }));
    button.onclick = () => copy(button, status);
  }
  for (const button of document.querySelectorAll("button[data-scale]")) {
    button.onclick = () => change({ scale: button.dataset.scale, place: button.closest("section").id }, button);
  }
  for (const image of document.querySelectorAll(".drawing > img")) {
    image.closest("figure").querySelector("a[download$='.svg']").href = image.src;
    // A second copy, cut to the rows' names, stays in place while the figure scrolls.
    image.after(element("div", { class: "row-names" }, element("img", { src: image.src, alt: "", loading: "lazy" })));
  }
  document.addEventListener("toggle", (event) => noteFold(event.target), true);
}
