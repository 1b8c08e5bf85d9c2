import { cpSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { application, inFolder, repository, root } from "./installed.js";

const source = repository();
// Packing builds, so it happens in a clone, where no other test is reading dist.
const clone = scratch("clone");
inFolder(root, "git", "clone", "--quiet", source, clone);
symlinkSync(join(root, "node_modules"), join(clone, "node_modules"));
const tarball = join(clone, inFolder(clone, "npm", "pack", "--silent").trim().split("\n").at(-1));
const app = application("packed", tarball);

const ELECT =
  'run({ protocol: "election", graph: "star:9", workers: 2 }).then(({ outputs }) => console.log(outputs.leader));';
function node(folder, name, text) {
  writeFileSync(join(folder, name), text);
  return inFolder(folder, process.execPath, name);
}

function assertWorks(folder) {
  const output = inFolder(
    folder,
    "node_modules/.bin/coppice",
    "run",
    "election",
    "--graph",
    "star:9",
    "--workers",
    "2",
    "--json",
  );
  assert.is(JSON.parse(output).leader, "0");
  assert.is(node(folder, "main.js", `import { run } from "coppice"; ${ELECT}`), "0\n");
}

test("from a tarball, the command and the import work", () => assertWorks(app));

test("from a git URL, they work too", () => assertWorks(application("cloned", `git+file://${source}`)));

test("a plain install is small, writes reports, and carries the licences of what it bundles", () => {
  const modules = join(app, "node_modules");
  const { packages } = JSON.parse(readFileSync(join(modules, ".package-lock.json"), "utf8"));
  const sizes = readdirSync(modules, { recursive: true }).map((file) => statSync(join(modules, file)).size);
  assert.ok(Object.keys(packages).length <= 40, Object.keys(packages).join(" "));
  assert.ok(sizes.reduce((sum, size) => sum + size) <= 30e6);
  inFolder(app, "node_modules/.bin/coppice", "sweep", "election", "--graph", "path:9", "--out", "swept");
  assert.match(readFileSync(join(app, "swept/report.html"), "utf8"), /<svg/);
  assert.match(readFileSync(join(modules, "coppice/dist/bundled/LICENSES.txt"), "utf8"), /^vega-lite \d/m);
});

test("require works", () => {
  assert.is(node(app, "main.cjs", `const { run } = require("coppice"); ${ELECT}`), "0\n");
});

test("importing loads no library but the event emitter and those for threads", () => {
  const hooks = `import { appendFileSync } from "node:fs";
    export function load(url, context, next) { appendFileSync("loaded.txt", url + "\\n"); return next(url, context); }`;
  writeFileSync(join(app, "hooks.js"), hooks);
  node(
    app,
    "light.js",
    'import { register } from "node:module"; register("./hooks.js", import.meta.url); await import("coppice");',
  );
  const loaded = new Set(readFileSync(join(app, "loaded.txt"), "utf8").match(/(?<=node_modules\/)[^/]+/g));
  assert.ok(loaded.delete("coppice"));
  assert.equal(
    [...loaded].filter((name) => !["comlink", "eventemitter3", "pure-rand"].includes(name)),
    [],
  );
});

test("without the NATS packages, a session on NATS says what to install", () => {
  const script =
    'import { joinSession } from "coppice"; await joinSession({ nats: "nats://127.0.0.1:1", name: "x" }).catch((error) => console.log(error.code, error.message));';
  assert.match(node(app, "nats.js", script), /NOT_INSTALLED.*npm install/);
});

for (const [module, moduleResolution] of [
  ["NodeNext", "NodeNext"],
  ["ESNext", "Bundler"],
]) {
  test(`types resolve and infer under ${moduleResolution}`, () => {
    cpSync(join(root, "test/fixtures/types"), join(app, "types"), { recursive: true });
    cpSync(join(root, "examples"), join(app, "types"), { recursive: true });
    const compilerOptions = {
      module,
      moduleResolution,
      target: "ES2023",
      strict: true,
      noEmit: true,
      types: ["node"],
      typeRoots: [join(root, "node_modules/@types")],
    };
    writeFileSync(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["types"] }));
    let complaints = "";
    try {
      inFolder(app, join(root, "node_modules/.bin/tsc"));
    } catch (error) {
      complaints = error.stdout || error.message;
    }
    assert.is(complaints, "");
  });
}

for (const format of ["esm", "cjs"]) {
  test(`a bundled application (${format}) is told to mark Coppice external, and then works`, () => {
    const calls = [
      'run({ protocol: "election", graph: "star:9" }).then(({ outputs }) => outputs.leader)',
      "openSession().then((member) => member.close())",
      'sweep({ protocol: "election", graphs: "path:3", seed: 1, out: "bundled" })',
      'scale({ protocol: "election", graph: "path:3", repeats: 1, warmups: 0, moveCostsUs: [0] })',
      'verify({ protocol: "election", graph: "path:3" })',
      'measureFloor({ graph: "path:3", grants: 9, workers: 2 })',
    ];
    const tries = calls.map((call) => `${call}.then(() => "fine", (error) => error.message)`);
    writeFileSync(
      join(app, "entry.js"),
      `import { measureFloor, openSession, run, scale, sweep, verify } from "coppice"; Promise.all([${tries}]).then((said) => console.log(said.join("\\n")));`,
    );
    const outfile = join(app, "out", format === "esm" ? "bundle.mjs" : "bundle.cjs");
    const bundled = (external) => {
      buildSync({
        entryPoints: [join(app, "entry.js")],
        bundle: true,
        platform: "node",
        format,
        external,
        outfile,
        logLevel: "error",
      });
      return inFolder(app, process.execPath, outfile);
    };
    assert.is(bundled([]).match(/--external:coppice/g)?.length, calls.length);
    assert.is(bundled(["coppice"]), "fine\n".repeat(calls.length));
  });
}

test.run();
