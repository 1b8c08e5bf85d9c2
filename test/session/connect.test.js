import { inspect } from "node:util";
import { nkeys } from "@nats-io/transport-node";
import { joinSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { connectNats } from "#internal/transport/nats/connect";
import { natsSettings } from "#internal/transport/nats/options";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { freePorts, startNats } from "../support/nats.js";

async function connects(target) {
  const { connection } = await connectNats(target);
  await connection.flush();
  await connection.close();
}

test("a server list may be a string, an array or an option", () => {
  const servers = ["nats://a:4222", "nats://b:1", "nats://[::1]:4222"];
  for (const target of ["a, nats://b:1/,[::1],", ["a", "b:1,[::1]"], { servers }]) {
    assert.equal(natsSettings(target, {}).servers, servers);
  }
  assert.equal(natsSettings({}, { NATS_URL: "a" }).servers, ["nats://a:4222"]);
});

test("credentials come from the options, else the URL, else the environment", () => {
  const env = { NATS_TOKEN: "ambient" };
  assert.is(natsSettings("a", env).token, "ambient");
  assert.is(natsSettings("nats://mine@a", env).token, "mine");
  assert.equal(natsSettings("nats://me:p%40s,s@a", env), { user: "me", pass: "p@s,s", servers: ["nats://a:4222"] });
  assert.is(natsSettings({ servers: "nats://mine@a", token: "given" }, env).token, "given");
});

test("a tls URL never connects in the clear", async () => {
  const server = await startNats();
  await fails(() => connectNats(server.url.replace("nats:", "tls:")), "UNREACHABLE", /tls/);
  await server.stop();
});

test("passwords are used, and never shown", async () => {
  const server = await startNats({ config: "authorization { user: me, password: hunter2 }" });
  const [closed] = await freePorts(1);
  await connects(`nats://me:hunter2@127.0.0.1:${server.port}`);
  const errors = [
    await fails(() => connectNats(`nats://me:hunter3@127.0.0.1:${server.port}`), "UNREACHABLE", /refused the cred/),
    await fails(() => connectNats(`nats://me:hunter2@127.0.0.1:${closed}`), "UNREACHABLE", /cannot reach NATS at/),
    await fails(() => connectNats("nats://me:hunter/2@127.0.0.1"), "USAGE", /percent-encode/),
    await fails(() => connectNats("nats://hunter2/@127.0.0.1"), "USAGE", /percent-encode/),
    await fails(() => connectNats({ servers: server.url, nkey: "hunter2" }), "BAD_FILE", /cannot read/),
    await fails(() => connectNats({ servers: server.url, creds: scratch("c", "hunter2") }), "BAD_FILE", /malformed/),
  ];
  assert.not.match(inspect(errors, { depth: 9 }), /hunter/);
  await server.stop();
});

test("an NKey file authenticates", async () => {
  const user = nkeys.createUser();
  const server = await startNats({ config: `authorization { users: [{ nkey: ${user.getPublicKey()} }] }` });
  await connects({ servers: server.url, nkey: scratch("user.nk", `${Buffer.from(user.getSeed())}\r\n`) });
  await server.stop();
});

function signedClaims(issuer, subject, nats) {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const claims = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { version: 2, ...nats } };
  const text = `${encode({ typ: "JWT", alg: "ed25519-nkey" })}.${encode(claims)}`;
  return `${text}.${Buffer.from(issuer.sign(Buffer.from(text))).toString("base64url")}`;
}

test("a credentials file joins a session on a server that trusts an operator", async () => {
  const [operator, system, account] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createAccount()];
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const limits = { ...unlimited, conn: -1, disk_storage: -1, streams: -1 };
  const server = await startNats({
    config: `
      operator: "${signedClaims(operator, operator, { type: "operator" })}"
      system_account: ${system.getPublicKey()}
      resolver: MEMORY
      resolver_preload: {
        ${system.getPublicKey()}: "${signedClaims(operator, system, { type: "account" })}"
        ${account.getPublicKey()}: "${signedClaims(operator, account, { type: "account", limits })}"
      }`,
  });
  const credsFrom = (issuer) => {
    const user = nkeys.createUser();
    const block = (kind, text) => `-----BEGIN ${kind}-----\r\n${text}\r\n------END ${kind}------`;
    const jwt = block("NATS USER JWT", signedClaims(issuer, user, { type: "user", ...unlimited }));
    return scratch("user.creds", `${jwt}\r\n\r\n${block("USER NKEY SEED", Buffer.from(user.getSeed()))}`);
  };
  const join = (creds) => joinSession({ nats: { servers: server.url, creds }, name: "jobs" });
  const member = await join(credsFrom(account));
  assert.ok(await member.locks.request("a", ({ fence }) => fence > 0));
  await member.close();
  await fails(() => join(credsFrom(nkeys.createAccount())), "UNREACHABLE", /refused the credentials/);
  await server.stop();
});

test("a server without JetStream and an authenticator function are refused with advice", async () => {
  const server = await startNats({ jetstream: false });
  await fails(() => connectNats(server.url), "UNREACHABLE", /nats-server -js/);
  await fails(() => connectNats({ servers: server.url, authenticator: () => ({}) }), "USAGE", /give creds/);
  await server.stop();
});

test.run();
