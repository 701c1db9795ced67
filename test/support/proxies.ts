// Real proxy programs on loopback, until the test ends.
import { spawn } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "./ports.ts";
import { until } from "./process.ts";
import { scratchDir } from "./scratch.ts";

/** The proxies connect from here, so a server can tell their connections from direct ones. */
export const PROXY_SOURCE = "127.0.0.2";
export const PASSWORD = "proxy-password";

/** Names for loopback that only the proxies can look up. */
export const NAMES = ["model.test", "chat.test", "tools.test"];

function listens(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => socket.destroy(),
    () => false,
  );
}

async function start(scheme, command, argumentsFor) {
  const [dir, port] = [scratchDir(), await freePort()];
  writeFileSync(join(dir, "hosts"), `127.0.0.1 ${NAMES.join(" ")}\n`);
  const env = { PATH: process.env.PATH, LD_PRELOAD: "libnss_wrapper.so", NSS_WRAPPER_HOSTS: join(dir, "hosts") };
  const child = spawn(command, argumentsFor(port, dir), { env });
  await once(child, "spawn").catch(() => Promise.reject(new Error(`${command} is not installed: run .ci/tools`)));
  const ended = once(child, "close");
  onTestFinished(() => (child.kill("SIGKILL"), ended));
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  await until(() => child.exitCode !== null || listens(port));
  if (child.exitCode !== null) throw new Error(`${command} did not start:\n${log}`);
  const origin = `${scheme}://127.0.0.1:${port}`;
  return { origin, url: origin.replace("//", `//ana:${PASSWORD}@`), log: () => log };
}

/** With `connectPort`, it opens tunnels to that port only, as many proxies do. */
export function startTinyproxy({ connectPort } = {}) {
  return start("http", "tinyproxy", (port, dir) => {
    writeFileSync(join(dir, "hosts-allowed"), "^127\\.0\\.0\\.1$\n\\.test$\n");
    const lines = [
      `Port ${port}`,
      "Listen 127.0.0.1",
      `Bind ${PROXY_SOURCE}`,
      `BasicAuth ana ${PASSWORD}`,
      "LogLevel Connect",
      `Filter "${join(dir, "hosts-allowed")}"`,
      "FilterDefaultDeny Yes",
      connectPort ? `ConnectPort ${connectPort}` : "",
    ];
    writeFileSync(join(dir, "settings"), `${lines.join("\n")}\n`);
    return ["-d", "-c", join(dir, "settings")];
  });
}

export function startMicrosocks() {
  const login = ["-u", "ana", "-P", PASSWORD];
  return start("socks5", "microsocks", (port) => ["-i", "127.0.0.1", "-p", `${port}`, "-b", PROXY_SOURCE, ...login]);
}

export const PROXIES = { tinyproxy: startTinyproxy, microsocks: startMicrosocks };

/** Where the connections come from that the servers of this process accept from now on, on any or the given ports. */
export function watchSources() {
  const accepted = [];
  const note = ({ socket }) => accepted.push({ from: socket.remoteAddress, port: socket.localPort });
  subscribe("net.server.socket", note);
  onTestFinished(() => void unsubscribe("net.server.socket", note));
  return (ports) => [...new Set(accepted.filter(({ port }) => ports?.includes(port) ?? true).map(({ from }) => from))];
}
