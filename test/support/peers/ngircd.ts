import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { writeCertificate } from "../certificate.ts";
import { freePort } from "../ports.ts";
import { until } from "../process.ts";
import { scratchDir } from "../scratch.ts";

/** A person's client. `lines` holds everything that the server has sent it. */
async function signOn(port, password, nick) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  const lines = [];
  const write = (line) => socket.write(`${line}\r\n`);
  createInterface({ input: socket, crlfDelay: Infinity })
    .on("line", (line) => lines.push(line))
    .on("error", () => {});
  [`PASS ${password}`, `NICK ${nick}`, `USER ${nick} 0 * :${nick}`].forEach(write);
  const sees = (pattern) => until(() => lines.find((line) => pattern.test(line)));
  await sees(/^\S+ 376 /);
  const seen = (pattern) => lines.filter((line) => pattern.test(line));
  const messages = () => seen(/^\S+ PRIVMSG /);
  return { write, sees, seen, messages, texts: () => messages().map((line) => line.slice(line.indexOf(" :") + 2)) };
}

/** ngIRCd on loopback until the test ends. Without `throttles`, it does not slow down a client that is quick. */
export async function startNgircd({ throttles = false } = {}) {
  const dir = scratchDir();
  const [port, tlsPort] = [await freePort(), await freePort()];
  const { certificate, key } = writeCertificate(dir, ["chat.test"]);
  // Started by root, ngIRCd reads these as the user `nobody`.
  for (const path of [dir, certificate, key]) chmodSync(path, 0o755);
  const password = "server-password";
  const sections = {
    Global: { Name: "irc.test", Info: "Test", Listen: "127.0.0.1", Ports: port, Password: password, MotdPhrase: "Hi" },
    Limits: { MaxNickLength: 30, MaxPenaltyTime: throttles ? -1 : 0 },
    Options: { DNS: "no", Ident: "no", PAM: "no", IncludeDir: dir },
    Operator: { Name: "operator", Password: "operator" },
    SSL: { CertFile: certificate, KeyFile: key, Ports: tlsPort },
  };
  const lines = Object.entries(sections).flatMap(([name, keys]) => [
    `[${name}]`,
    ...Object.entries(keys).map((pair) => pair.join(" = ")),
  ]);
  writeFileSync(join(dir, "settings"), `${lines.join("\n")}\n`);

  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn("ngircd", ["--nodaemon", "--config", join(dir, "settings")], { env });
  await once(child, "spawn").catch(() => Promise.reject(new Error("ngIRCd is not installed: run .ci/tools")));
  const ended = once(child, "close");
  onTestFinished(() => (child.kill("SIGKILL"), ended));
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  await until(() => log.includes(`:${tlsPort}`) || child.exitCode !== null);
  if (child.exitCode !== null) throw new Error(`ngIRCd did not start:\n${log}`);

  return {
    certificate,
    tlsPort,
    settings: { host: "127.0.0.1", port, tls: false, nick: "bot", password },
    person: (nick) => signOn(port, password, nick),
  };
}
