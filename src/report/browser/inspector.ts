import type { TimelineCursor } from "./cursor.js";
import { addHtml, byId } from "./dom.js";
import type { Stage } from "./stage.js";
import { followGestures } from "./viewport.js";

/** Lets the reader choose a node, by a tap or by its name. Returns a function that shows its state at the current frame. */
export function inspectNodes(stage: Stage, cursor: TimelineCursor): () => void {
  const [inspector, find] = [byId("inspector"), byId("find")];
  const refresh = (): void => {
    const node = cursor.scene.names.indexOf(stage.selected as string);
    inspector.hidden = stage.selected === undefined;
    inspector.textContent = node < 0 ? `There is no node called ${stage.selected} here.` : cursor.summary(node);
  };
  const select = (name: string | undefined): void => {
    stage.selected = name;
    stage.draw();
    refresh();
  };
  followGestures(byId("stage").querySelector("svg"), stage.viewport, (place) => select(stage.nameAt(place)));
  for (const value of new Set(cursor.timeline.scenes.flatMap(({ names }) => names)))
    addHtml(byId("names"), "option", { value });
  find.addEventListener("input", () => {
    const { names } = cursor.scene;
    const wanted = find.value.trim().toLowerCase();
    const lowered = names.map((name) => name.toLowerCase());
    const matches = [
      names.indexOf(find.value),
      lowered.indexOf(wanted),
      lowered.findIndex((name) => name.includes(wanted)),
    ];
    const node = wanted === "" ? undefined : matches.find((match) => match >= 0);
    select(node === undefined ? find.value.trim() || undefined : names[node]);
    if (node !== undefined) stage.bringIntoView(node);
  });
  return refresh;
}
