// Serves a small site on this machine, and crawls it with the actors of crawler.ts: node examples/crawl-site.js
import { once } from "node:events";
import { createServer } from "node:http";
import { startActors } from "coppice";

const PAGES = 12;
const GAP_MS = 25;
let requests = 0;

// Page n links to 2n + 1 and 2n + 2, so some links are dead. The third request fails, and is made again.
const site = createServer(({ url }, response) => {
  const page = Number(url.slice(1));
  const links = ["", 2 * page + 1, 2 * page + 2].filter((to) => to <= PAGES);
  const status = ++requests === 3 ? 503 : page < PAGES ? 200 : 404;
  response
    .writeHead(status, { "content-type": "text/html" })
    .end(links.map((to) => `<a href="/${to}">on</a>`).join(""));
});
await once(site.listen(0, "127.0.0.1"), "listening");

async function fetchLinks(path, { signal }) {
  const response = await fetch(`http://127.0.0.1:${site.address().port}${path}`, { signal, redirect: "error" });
  const html = await response.text();
  if (!response.ok) throw Object.assign(new Error(`${path}: ${response.statusText}`), { status: response.status });
  return Array.from(html.matchAll(/href="(\/[^"]*)"/g), ([, link]) => link);
}

const run = await startActors(new URL("./crawler.ts", import.meta.url), {
  params: { gapMs: GAP_MS },
  effects: { fetchLinks },
});
const start = performance.now();
run.on("event", ({ fetched, failed }) => console.log(`fetched ${fetched.length} pages; dead links: ${failed}`));
await run.idle();
console.log(`${requests} requests in ${Math.ceil(performance.now() - start)} ms, at most one every ${GAP_MS} ms`);
await run.close();
site.close();
