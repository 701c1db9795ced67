import { once } from "node:events";
import { createServer } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { freePort, reserve } from "./ports.ts";

async function listenOn(port) {
  const server = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address().port;
}

it("gives a port that can be bound, and that neither the system nor another test will pick", async () => {
  const port = await freePort();
  expect(await reserve(port)).toBe(false);
  expect(await listenOn(port)).toBe(port);
  expect(port).toBeLessThan(32_768);
  expect(await listenOn(0)).toBeGreaterThanOrEqual(32_768);
});

it("passes over a port that a server has", async () => {
  expect(await reserve(await listenOn(0))).toBe(false);
});
