import { defineActor } from "coppice";
import phold from "../../examples/phold.ts";

export default defineActor({ ...phold, links: "reliable" });
