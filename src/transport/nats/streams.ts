// Making a stream on whatever the servers and the account allow. Neither is told to a client, so it asks and is refused.
import { setTimeout as sleep } from "node:timers/promises";
import type { StreamConfig, StreamInfo } from "@nats-io/jetstream";
import { CoppiceError, messageOf } from "../../errors.js";
import type { Nats } from "./connect.js";

export const SAFE_REPLICAS = 3;
const STREAM_NAME_IN_USE = 10058;
const MAX_BYTES_REQUIRED = 10113;
const TOO_FEW_SERVERS = 10005;
/** The server is alone, or the account has no allowance for replicated streams. */
const NO_REPLICATION = [10074, 10120];
/** The account's limit, the server's, the limit on one stream, and in a cluster no server with room. */
const NO_ROOM = [10002, 10047, 10122, TOO_FEW_SERVERS];
/** A cluster is between leaders, or the server of a stream or a consumer is down. */
const OUTAGES = [10008, 10118, 10119];
const SERVER_DOWN = "a server is down, so three replicas cannot be made: start it, or give replicas: 1";
const LEAST_BYTES = 64 * 1024;
/** The first leader of a cluster may not have heard from every server yet. */
const GATHER_MS = 2000;
const RETRY_MS = 250;
const PATIENCE_MS = 15_000;

export interface StreamNeeds {
  /** Without it, one copy is made if the servers cannot keep `num_replicas`, even when all are up. */
  readonly exactReplicas: boolean;
  /** What to reserve if the account insists on a size. Less is taken if there is less room. */
  readonly bytes: number;
}

export function apiCodeOf({ jetstream }: Nats, error: unknown): number {
  return error instanceof jetstream.JetStreamApiError ? error.code : 0;
}

/** Whether the server has refused, as for a full disk, and will again. Any other failure may pass. */
export function isRefusal(nats: Nats, error: unknown): boolean {
  const code = apiCodeOf(nats, error);
  if (code !== 0) return !OUTAGES.includes(code) && code !== nats.jetstream.JetStreamApiCodes.StreamNotFound;
  return [error, (error as Error).cause].some((cause) => cause instanceof nats.core.PermissionViolationError);
}

/** Keeps trying through a passing failure, as while a cluster has no leader. `what` follows "cannot" in the error. */
export async function persevere<Result>(
  nats: Nats,
  what: string,
  attempt: () => Promise<Result>,
  patienceMs: number = PATIENCE_MS,
): Promise<Result> {
  for (const giveUp = performance.now() + patienceMs; ; await sleep(RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof CoppiceError) throw error;
      if (performance.now() < giveUp && !isRefusal(nats, error) && !nats.connection.isClosed()) continue;
      throw new CoppiceError("UNREACHABLE", `cannot ${what} at ${nats.where}: ${messageOf(error)}`);
    }
  }
}

/** Whether a write failed because the stream or the subject did not end where it was expected to. */
export function isConflict(nats: Nats, error: unknown): boolean {
  const { StreamWrongLastSequence, StreamWrongLastSequenceUnknown } = nats.jetstream.JetStreamApiCodes;
  const code = apiCodeOf(nats, error);
  return code === StreamWrongLastSequence || code === StreamWrongLastSequenceUnknown;
}

/** A cluster that is too small gives the same code, and only the text tells them apart. */
function isServerDown(nats: Nats, error: unknown): boolean {
  return apiCodeOf(nats, error) === TOO_FEW_SERVERS && messageOf(error).includes("peer offline");
}

/** A stream that exists is taken as it is: an operator may have made it, with replicas or limits. */
export async function ensureStream(
  nats: Nats,
  wanted: Partial<StreamConfig> & Pick<StreamConfig, "name" | "num_replicas">,
  { exactReplicas, bytes }: StreamNeeds,
): Promise<StreamInfo> {
  const { streams } = nats.manager;
  try {
    return await streams.info(wanted.name);
  } catch (error) {
    if (apiCodeOf(nats, error) !== nats.jetstream.JetStreamApiCodes.StreamNotFound) throw error;
  }
  const gathered = performance.now() + GATHER_MS;
  for (let config = wanted; ; ) {
    try {
      return await streams.add(config);
    } catch (error) {
      const code = apiCodeOf(nats, error);
      const { max_bytes: size = 0, num_replicas: replicas } = config;
      if (code === STREAM_NAME_IN_USE) return streams.info(wanted.name);
      if (code === MAX_BYTES_REQUIRED && size === 0) config = { ...config, max_bytes: bytes };
      else if (code === TOO_FEW_SERVERS && performance.now() < gathered) await sleep(RETRY_MS);
      else if (replicas > 1 && !exactReplicas && isServerDown(nats, error)) throw new Error(SERVER_DOWN);
      else if (NO_ROOM.includes(code) && size > LEAST_BYTES) config = { ...config, max_bytes: size / 2 };
      else if ([...NO_REPLICATION, TOO_FEW_SERVERS].includes(code) && replicas > 1 && !exactReplicas) {
        config = { ...wanted, num_replicas: 1 };
      } else throw error;
    }
  }
}
