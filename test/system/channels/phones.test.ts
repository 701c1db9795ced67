import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import jsQR from "jsqr";
import { expect, test } from "vitest";
import { started } from "../../channels/account.ts";
import { OPEN } from "../../support/harness.ts";
import { startImsg } from "../../support/peers/imsg.ts";
import { isRunning } from "../../support/peers/program.ts";
import { BOT as SIGNAL_BOT, startSignal } from "../../support/peers/signal.ts";
import { trustingOptions } from "../../support/peers/whatsapp-noise.ts";
import { BOT, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { BIN, manifest, until } from "../../support/process.ts";
import { scratchDir } from "../../support/scratch.ts";
import { installWith, outputOf } from "./install.ts";

/** Reads a QR code as a camera would, from a terminal whose blocks are light. Each character is two modules tall. */
function readCode(output) {
  const SCALE = 4;
  const lines = output.match(/^[█▀▄].*\n/gm) ?? [];
  const rows = lines.flatMap((line) =>
    ["█▀", "█▄"].map((light) => Array.from(line.trim(), (block) => light.includes(block))),
  );
  if (rows.length === 0) return undefined;
  const [width, height] = [rows[0].length * SCALE, rows.length * SCALE];
  const pixels = Uint8ClampedArray.from({ length: width * height * 4 }, (_, byte) => {
    const pixel = byte >> 2;
    return rows[Math.floor(pixel / width / SCALE)][Math.floor((pixel % width) / SCALE)] ? 255 : 0;
  });
  return jsQR(pixels, width, height, { inversionAttempts: "dontInvert" })?.data;
}

test("iMessage answers what came while a killed gateway was down, once", async () => {
  const mac = await started(startImsg());
  mac.write("history");
  const install = await installWith({ imessage: { ...mac.settings, ...OPEN } });
  const first = await install.gateway();
  await until(mac.isWatched);
  await first.kill();
  await until(() => !isRunning(mac.runs()[0].pid));

  mac.write("while down");
  await install.gateway();
  await until(() => mac.sent.length > 0);
  const prompts = install.model.requests.map(({ body }) => JSON.stringify(body.messages.slice(1)));
  expect(prompts).toEqual([expect.stringContaining("while down")]);
  expect(prompts[0]).not.toContain("history");
});

test("a managed signal-cli does not outlive a gateway that is killed", async () => {
  const peer = await started(startSignal());
  const program = peer.program(scratchDir());
  const work = { account: SIGNAL_BOT.number, transport: { cliPath: program.path } };
  const gateway = await (await installWith({ signal: { ...OPEN, accounts: { work } } })).gateway();
  peer.write("ping");
  await until(() => peer.sent.length > 0);
  expect(peer.sent).toMatchObject([{ message: "pong" }]);
  await gateway.kill();
  await until(() => !isRunning(program.runs()[0].pid));
});

test("WhatsApp's login draws a code and links a phone, and the gateway then answers without printing keys", async () => {
  const peer = await started(startWhatsApp());
  const whatsapp = { socketUrl: peer.settings.socketUrl, ...OPEN };
  const install = await installWith({ whatsapp }, { NODE_OPTIONS: trustingOptions() });
  const login = install.launch(["channels", "login", "whatsapp"]);
  peer.scan(await until(() => readCode(login.stdout)));
  expect([await login.ended, login.stdout]).toEqual([0, expect.stringContaining(`Linked to ${BOT.number}.`)]);

  const gateway = await install.gateway();
  peer.write("ping");
  await until(() => peer.sent.length > 0);
  expect(peer.texts()).toEqual(["pong"]);
  expect(outputOf(gateway)).not.toMatch(/privKey|SessionEntry/);
  const again = await install.run(["channels", "login", "whatsapp", "--force"]);
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop the gateway") });
});

test("without Baileys, WhatsApp says what to install", () => {
  const dir = scratchDir();
  cpSync(dirname(BIN), join(dir, "dist"), { recursive: true });
  writeFileSync(join(dir, "package.json"), '{"type":"module"}');
  mkdirSync(join(dir, "node_modules"));
  for (const name of readdirSync("node_modules")) {
    if (name !== "baileys") symlinkSync(resolve("node_modules", name), join(dir, "node_modules", name));
  }
  // Should Baileys be found all the same, it has nowhere to connect to.
  writeFileSync(join(dir, "config.json5"), '{ channels: { whatsapp: { socketUrl: "ws://127.0.0.1:0" } } }');
  const args = ["dist/cli.js", "channels", "login", "whatsapp", "--config", "config.json5"];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: dir, env: { HOME: dir }, encoding: "utf8" });
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining(`npm install baileys@${manifest.peerDependencies.baileys}`),
  ]);
  expect(stderr).not.toMatch(/^\s+at /m);
});
