import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

/** Below the ports that the system gives to `listen(0)` and to outgoing connections: Linux's begin at 32768. */
const [FROM, BELOW] = [20_000, 32_768];

/** Holds the UDP port of the same number until this process ends, so that no other test picks it. */
export async function reserve(port) {
  const [claim, probe] = [createSocket("udp4").unref(), createServer()];
  try {
    await once(claim.bind(port, "127.0.0.1"), "listening");
    await once(probe.listen(port, "127.0.0.1"), "listening");
    await once(probe.close(), "close");
    return true;
  } catch (error) {
    claim.close();
    if (error.code !== "EADDRINUSE") throw error;
    return false;
  }
}

/** A loopback port that stays free: for a program that binds it later or again, or for a connection to be refused. */
export async function freePort() {
  for (;;) {
    const port = randomInt(FROM, BELOW);
    if (await reserve(port)) return port;
  }
}
