// A chat server on this machine, with an actor for each room: node examples/chat-server.js [PORT]
//   curl 'http://127.0.0.1:PORT/garden?after=0'              waits for the lines after that number
//   curl 'http://127.0.0.1:PORT/garden?who=ada' -d 'hello'   says one
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { startActors } from "coppice";

const LOBBY = 0;
const MAX_LINE_BYTES = 4096;
const run = await startActors(new URL("./chat-rooms.ts", import.meta.url));
run.on("failure", (error, id) => console.error(`room ${id} failed:`, error));

async function askRoom(name, input, signal) {
  try {
    return await run.ask(await run.ask(LOBBY, name), input, { signal });
  } catch (error) {
    // A deserted room may stop just after the lobby has named it.
    if (error.code === "STOPPED") return askRoom(name, input, signal);
    throw error;
  }
}

const server = createServer(async (request, response) => {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  try {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const says = request.method === "POST";
    if (says && !(request.headers["content-length"] <= MAX_LINE_BYTES)) return response.writeHead(413).end();
    const input = says
      ? { type: "say", who: searchParams.get("who") ?? "someone", text: await text(request) }
      : { type: "listen", after: Number(searchParams.get("after")) };
    const lines = await askRoom(pathname, input, gone.signal);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(lines));
  } catch (error) {
    response.writeHead(500, { "content-type": "text/plain" }).end(error.message);
  }
});

server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});
