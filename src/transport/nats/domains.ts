// Leaf nodes with a JetStream each share their subjects, but not their buckets. Processes on two of them would keep two
// sets of records, and grant every lock twice. So a process says which domain it uses, and those that differ object.
import { setTimeout as sleep } from "node:timers/promises";
import { CoppiceError } from "../../errors.js";
import type { Nats } from "./connect.js";

/** How long a join waits for an objection, where there are domains, and how long one is still heeded. */
const WAIT_MS = 200;
const HEED_MS = 2000;
const OBJECTION = "!";
const CLAIM = "?";

/** Rejects if a process objects at once, and calls `onConflict` if one does later. */
export async function claimDomain(nats: Nats, subject: string, onConflict: (error: Error) => void): Promise<void> {
  const { connection, manager, where } = nats;
  const account = await manager.getAccountInfo().catch(() => undefined);
  if (!account) return;
  const own = account.domain ?? "";
  const settled = performance.now() + HEED_MS;
  const objection = new Promise<never>((_, reject) => {
    connection.subscribe(subject, {
      callback(error, message): void {
        const text = error ? "" : message.string();
        const other = text.slice(1);
        if (other === own) return;
        if (text[0] === CLAIM) connection.publish(subject, OBJECTION + own);
        if (text[0] !== OBJECTION || performance.now() > settled) return;
        const problem = `NATS at ${where} has the JetStream domain "${own}", and the other processes use "${other}"`;
        reject(new CoppiceError("MISMATCH", `${problem}: give every process the same domain in its nats options`));
      },
    });
  });
  connection.publish(subject, CLAIM + own);
  if (own !== "") await Promise.race([objection, sleep(WAIT_MS)]);
  objection.catch(onConflict);
}
