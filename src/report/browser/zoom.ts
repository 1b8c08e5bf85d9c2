import type { PageElement } from "./dom.js";
import { STAGE_WIDTH } from "./film.js";

const MAX_ZOOM = 24;

/** Zooms with a double click, a pinch or Ctrl and the wheel, and pans with a drag. The bare wheel scrolls the page. */
export function makeZoomable(svg: PageElement, world: PageElement): (factor: number) => void {
  const height = Number(svg.querySelector("svg").getAttribute("height"));
  let [x, y, scale] = [0, 0, 1];
  const unitsPerPixel = (): number => STAGE_WIDTH / svg.getBoundingClientRect().width;
  const pan = (dx: number, dy: number): void => {
    x = Math.min(0, Math.max(STAGE_WIDTH * (1 - scale), x + dx));
    y = Math.min(0, Math.max(height * (1 - scale), y + dy));
    world.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  };
  const zoom = (factor: number, aboutX: number = STAGE_WIDTH / 2, aboutY: number = height / 2): void => {
    const old = scale;
    scale = Math.min(MAX_ZOOM, Math.max(1, scale * factor));
    pan((aboutX - x) * (1 - scale / old), (aboutY - y) * (1 - scale / old));
  };
  const zoomAt = (factor: number, clientX: number, clientY: number): void => {
    const corner = svg.getBoundingClientRect();
    zoom(factor, (clientX - corner.x) * unitsPerPixel(), (clientY - corner.y) * unitsPerPixel());
  };
  svg.addEventListener("dblclick", ({ clientX, clientY }) => zoomAt(2, clientX, clientY));
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomAt(Math.exp(-event.deltaY / 200), event.clientX, event.clientY);
  });
  svg.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (buttons === 1) pan(movementX * unitsPerPixel(), movementY * unitsPerPixel());
  });
  return zoom;
}
