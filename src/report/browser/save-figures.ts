import { addHtml, page, serialized } from "./dom.js";

for (const figure of page.querySelectorAll("figure")) {
  const name = figure.getAttribute("aria-label").toLowerCase().replace(/\W+/g, "-");
  const link = addHtml(figure, "a", { hidden: "", download: `${name}.svg` });
  addHtml(figure, "button", { class: "save" }, "Save SVG").addEventListener("click", () => {
    const svg = new Blob([serialized(figure.querySelector("svg"))], { type: "image/svg+xml" });
    link.setAttribute("href", URL.createObjectURL(svg));
    link.click();
  });
}
