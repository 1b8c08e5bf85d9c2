import { groupOf, testPages } from "./manual.js";

testPages((page) => groupOf(page) === "tutorials");
