import { portTo } from "../graph/layout.js";
import { checkDraws } from "./branches.js";
import { cellCount, firstCell } from "./cells.js";
import * as copies from "./copies.js";
import { maxOf, readField, sameValue, writeField } from "./fields.js";
import * as moveChecks from "./move-checks.js";
import { seenField } from "./reference-view.js";
import { refuseOthers, shareOf, slip, strictCopy } from "./slip.js";

export const helpers = {
  ...moveChecks,
  ...copies,
  cellCount,
  firstCell,
  maxOf,
  readField,
  writeField,
  seenField,
  sameValue,
  portTo,
  slip,
  refuseOthers,
  strictCopy,
  shareOf,
  checkDraws,
};
/** What a compiled machine needs of other modules, since its code can use nothing but its arguments. */
export type Helpers = typeof helpers;
