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
  ...readdirSync(join(root, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

function execute(cwd, args, sample, expected = 0) {
  const { status, stderr } = spawnSync("bash", ["-c", ...args], { cwd, encoding: "utf8", timeout: 100_000 });
  assert.is(status, expected, `${sample}\n${stderr}`);
}

function runBlock(folder, language, code) {
  const name = code.match(/^(?:\/\/|#) ([\w-]+\.\w+)\n/)?.[1];
  if (name) writeFileSync(join(folder, name), code);
  else if (language === "js" || language === "ts") {
    writeFileSync(join(folder, "sample.mjs"), transformSync(code, { loader: language }).code);
    execute(folder, ['"$0" sample.mjs', process.execPath], code);
  } else if (language === "sh") {
    for (const line of code.replaceAll("\\\n", "").match(/^(npx )?coppice .*$/gm) ?? []) {
      const script = `coppice() { "$0" "${cliPath}" "$@"; }\n${line.replace("npx ", "")}`;
      execute(folder, [script, process.execPath], line, Number(line.match(/# exit (\d)/)?.[1] ?? 0));
    }
  }
}

for (const page of pages) {
  const text = readFileSync(join(root, page), "utf8");

  test(`${page}: its samples run and its links lead somewhere`, async () => {
    for (const [, target] of text.replace(/^```.*?^```$/gms, "").matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)) {
      assert.ok(existsSync(join(root, dirname(page), target)), `${target} does not exist`);
    }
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
    try {
      for (const block of blocks) {
        if (server || !needsServer(block)) runBlock(folder, block[1], block[2].replaceAll(SAMPLE_SERVER, server?.url));
      }
    } finally {
      await server?.stop();
    }
  });
}

test.run();
