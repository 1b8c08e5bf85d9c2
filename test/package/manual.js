// Runs the manual's samples, each page in a folder of its own where Coppice is installed.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cliPath, scratch } from "../support/cli.js";
import { startNats } from "../support/nats.js";
import { findProgram } from "../support/programs.js";
import { root } from "./installed.js";

const SAMPLE_SERVER = "nats://127.0.0.1:4222";
const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(root, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
/** Pages with test files of their own, so that no file takes long. */
const GROUPS = {
  tutorials: /tutorials|README|api|cli/,
  studies: /sweeps|scale|reports|faults/,
  checks: /verify|simulation|protocols/,
};
export const groupOf = (page) => Object.keys(GROUPS).find((group) => GROUPS[group].test(page));

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path) {
  const headings = readFileSync(path, "utf8").match(/(?<=^#+ ).*/gm);
  return headings.map((text) =>
    text
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );
}

function checkLinks(page, text) {
  const links = text.replace(/^```.*?^```$/gms, "").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g);
  const broken = [...links].filter(([, target, anchor]) => {
    const path = target ? join(root, dirname(page), target) : join(root, page);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  assert.equal(
    broken.map(([link]) => link),
    [],
  );
}

function execute(cwd, args, sample, expected = 0) {
  const { status, stdout, stderr } = spawnSync("bash", ["-c", ...args], { cwd, encoding: "utf8", timeout: 100_000 });
  assert.is(status, expected, `${sample}\n${stderr}`);
  return stdout;
}

/** `printed` has what the page's commands have printed so far. Each line of a `text output` block must be in it. */
function runBlock(folder, language, code, printed) {
  const name = code.match(/^(?:\/\/|#) ([\w-]+\.\w+)\n/)?.[1];
  if (name) writeFileSync(join(folder, name), code);
  else if (language === "js" || language === "ts") {
    writeFileSync(join(folder, "sample.mjs"), transformSync(code, { loader: language }).code);
    execute(folder, ['"$0" sample.mjs', process.execPath], code);
  } else if (language === "sh") {
    for (const line of code.replaceAll("\\\n", "").match(/^((npx )?coppice|node) .*$/gm) ?? []) {
      const script = `coppice() { "$0" "${cliPath}" "$@"; }\n${line.replace("npx ", "").replace(/^node/, '"$0"')}`;
      printed.push(execute(folder, [script, process.execPath], line, Number(line.match(/# exit (\d)/)?.[1] ?? 0)));
    }
  } else if (language === "text output") {
    const shown = printed.splice(0).join("");
    for (const line of code.split("\n")) assert.ok(shown.includes(line), `"${line}" is not in:\n${shown}`);
  }
}

function testPage(page) {
  const text = readFileSync(join(root, page), "utf8");

  test(`${page}: its links lead somewhere`, () => checkLinks(page, text));

  test(`${page}: its samples run`, async () => {
    const folder = scratch(page.replaceAll("/", "-"));
    mkdirSync(join(folder, "node_modules"), { recursive: true });
    symlinkSync(root, join(folder, "node_modules/coppice"));
    symlinkSync(join(root, "node_modules/piscina"), join(folder, "node_modules/piscina"));
    symlinkSync(join(root, "examples"), join(folder, "examples"));
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    const blocks = [...text.matchAll(/^```(.*?)\n(.*?)^```$/gms)].filter(([, info]) => !info.includes("fragment"));
    const needsServer = ([, , code]) => code.includes(SAMPLE_SERVER);
    const server =
      blocks.some(needsServer) && findProgram("nats-server", `a sample in ${page}`) ? await startNats() : undefined;
    const printed = [];
    try {
      for (const block of blocks) {
        if (server || !needsServer(block))
          runBlock(folder, block[1], block[2].replaceAll(SAMPLE_SERVER, server?.url), printed);
      }
    } finally {
      await server?.stop();
    }
  });
}

export function testPages(isWanted) {
  pages.filter(isWanted).forEach(testPage);
  test.run();
}
