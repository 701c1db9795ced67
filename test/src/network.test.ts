import { once } from "node:events";
import { connect } from "node:net";
import { Worker } from "node:worker_threads";
import { expect, it, onTestFinished } from "vitest";
import { UnansweredError } from "../../channels/contract.ts";
import { noAnswer } from "../../channels/shared/http.ts";
import { messageOf, UserError } from "../../src/errors.ts";
import { setUpNetwork } from "../../src/network.ts";
import { freePort } from "../support/ports.ts";

/** Connects to a host that has both of the loopback addresses. */
function connectToBoth(port) {
  const addresses = [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ];
  const socket = connect({ host: "both.test", port, lookup: (_host, _options, found) => found(null, addresses) });
  socket.on("error", () => {});
  onTestFinished(() => void socket.destroy());
  return once(socket, "connect").then(() => socket);
}

/** It accepts nothing until it is woken. Meanwhile its full queue makes the kernel drop a handshake's first packet. */
async function slowServer() {
  const asleep = new Int32Array(new SharedArrayBuffer(4));
  const code = `const { parentPort, workerData } = require("node:worker_threads");
    const server = require("node:net").createServer((socket) => socket.on("error", () => {}));
    server.listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => {
      parentPort.postMessage(server.address().port);
      Atomics.wait(workerData, 0, 0);
    });`;
  const worker = new Worker(code, { eval: true, workerData: asleep });
  onTestFinished(() => worker.terminate());
  const [port] = await once(worker, "message");
  await Promise.all([connectToBoth(port), connectToBoth(port)]);
  return { port, wake: () => Atomics.notify(asleep, 0) };
}

it("connects over slow IPv4 beside broken IPv6", async () => {
  const { port, wake } = await slowServer();
  await setUpNetwork({});
  setTimeout(wake, 400);
  expect((await connectToBoth(port)).remoteAddress).toBe("127.0.0.1");
});

it("names each address that could not be reached, and knows that nothing was sent", async () => {
  const port = await freePort();
  const error = new TypeError("fetch failed", { cause: await connectToBoth(port).catch((thrown) => thrown) });
  const attempts = `connect ECONNREFUSED 127.0.0.1:${port}; connect E\\w+ ::1:${port}`;
  expect(messageOf(error)).toMatch(new RegExp(`^fetch failed: ${attempts}`));
  expect(noAnswer("The send", error).message).toMatch(new RegExp(`^The send got no usable answer: ${attempts}`));

  error.cause.errors[0].code = error.cause.code = "ETIMEDOUT";
  expect(noAnswer("The send", error)).not.toBeInstanceOf(UnansweredError);
});

const circular = new Error("outer", { cause: new Error("inner") });
circular.cause.cause = circular;

it.for([
  [new Error("a", { cause: new Error("b", { cause: "c" }) }), "a: b: c"],
  [new Error("it failed: reset", { cause: new Error("reset") }), "it failed: reset"],
  [new UserError("Say it once.", { cause: new Error("internals") }), "Say it once."],
  [circular, "outer: inner"],
  [new RangeError(), "RangeError"],
  ["text", "text"],
])("words %s", ([error, words]) => {
  expect(messageOf(error)).toBe(words);
});
