import { defineActor } from "coppice";
import averaging from "../../examples/averaging.ts";

export default defineActor({ ...averaging, links: "reliable" });
