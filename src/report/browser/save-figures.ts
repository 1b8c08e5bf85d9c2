import { addHtml, page, serialized } from "./dom.js";

const fileNames: string[] = [];

for (const figure of page.querySelectorAll("figure")) {
  const parts = [page.querySelector("h1").textContent.slice(0, 80), figure.getAttribute("aria-label").slice(0, 80)];
  const name = parts
    .join(" ")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "");
  const nth = fileNames.filter((earlier) => earlier === name).length;
  fileNames.push(name);
  const link = addHtml(figure, "a", { hidden: "" });
  addHtml(figure, "button", { class: "save" }, "Save SVG").addEventListener("click", () => {
    const copy = figure.querySelector("svg").cloneNode(true);
    for (const part of copy.querySelectorAll(".unsaved")) part.remove();
    // Each frame of the drawing is a figure of its own.
    const frame = figure.matches("#stage") ? `-frame-${page.querySelector("#scrub").value}` : "";
    link.setAttribute("download", `${name}${nth > 0 ? `-${nth + 1}` : frame}.svg`);
    link.setAttribute("href", URL.createObjectURL(new Blob([serialized(copy)], { type: "image/svg+xml" })));
    link.click();
  });
}
