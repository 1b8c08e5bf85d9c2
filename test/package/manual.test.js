// Tests the pages that are in no group or, with PAGE=regex, any that match.
import { groupOf, testPages } from "./manual.js";

const { PAGE } = process.env;
testPages((page) => (PAGE ? new RegExp(PAGE).test(page) : !groupOf(page)));
