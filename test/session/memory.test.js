// The service side runs on this thread here, so that one heap holds both sides and the actors' tables can be seen.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MessageChannel } from "node:worker_threads";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Connection } from "#internal/session/client/connection";
import { LockManager } from "#internal/session/client/locks";
import { MAX_TABLE_NAME } from "#internal/session/name-table";
import { Route } from "#internal/session/route";
import { Session } from "#internal/session/service/session";
import { until } from "./support.js";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const NAMES = 100_000;

test("100,000 distinct names, served by the table or by tokens, leave nothing behind", async () => {
  const ports = [];
  const session = new Session({ limits: {}, entriesPerVisit: 64 }, () => ports.map((port) => port.close()));
  await session.connect();
  const [opener, member] = [1, 2].map(() => {
    const { port1, port2: port } = new MessageChannel();
    ports.push(port);
    session.admit(new Route().usePort(port), {});
    return new Connection(new Route().usePort(port1));
  });
  const locks = new LockManager(member, await member.joined);
  const rows = () => [1, 2].reduce((sum, id) => sum + session.host.actors.get(id).state.floor.entries.size, 0);
  let peak = 0;
  async function use(from, to) {
    for (let first = from; first < to; first += 1000) {
      const mode = first % 2000 ? "shared" : "exclusive";
      await Promise.all(
        Array.from({ length: 1000 }, (_, at) =>
          locks.request(`name ${first + at}`.padEnd(at % 4 ? 0 : MAX_TABLE_NAME + 1), { mode }, () => {}),
        ),
      );
      peak = Math.max(peak, rows());
    }
    await until(() => rows() === 0 && member.allLines.length <= 1);
    collect();
    return process.memoryUsage().heapUsed;
  }
  try {
    const before = await use(-5000, 0);
    const growth = (await use(0, NAMES)) - before;
    assert.ok(peak > 0);
    assert.ok(
      [member.table.names.masks, member.table.names.visits].every((words) => words.every((word) => word === 0)),
    );
    assert.ok(growth < 8 * NAMES, `${growth} bytes remain`);
  } finally {
    await Promise.all([member.close(), opener.close()]);
  }
});

test.run();
