// `npm run soak -- NAME [COUNT]` runs test/soak/NAME.js, whose default export takes the number of runs.
import { readdirSync } from "node:fs";

const names = readdirSync(new URL("soak", import.meta.url)).map((file) => file.replace(/\.js$/, ""));
const [name, count] = process.argv.slice(2);
if (name !== undefined && !names.includes(name)) throw new Error(`The soaks are: ${names.join(", ")}`);
for (const chosen of name === undefined ? names : [name]) {
  const { default: soak } = await import(`./soak/${chosen}.js`);
  await soak(count === undefined ? undefined : Number(count));
}
