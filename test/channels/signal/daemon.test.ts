import { join } from "node:path";
import { expect, test } from "vitest";
import { signal } from "../../../channels/signal/definition.ts";
import { isRunning, writeProgram } from "../../support/peers/program.ts";
import { ANA, BOT, startSignal } from "../../support/peers/signal.ts";
import { scratchDir } from "../../support/scratch.ts";
import { failureOf, open, soon, started, startGatewayOn } from "../account.ts";
import { refusal } from "../online.ts";

/** A named account, since it takes any free port. */
async function managed(transport) {
  const account = await open(signal, { account: BOT.number, transport }, {}, { accountId: "work" });
  return { ...account, gateway: await account.connect() };
}

test("by default it runs a daemon of its own on loopback, for as long as the connection lasts", async () => {
  const peer = await started(startSignal());
  const program = peer.program(scratchDir());
  peer.write("waiting");
  const { gateway, send } = await managed({ cliPath: program.path, configPath: "/data/my signal" });
  await expect.poll(gateway.bodies).toEqual(["waiting"]);
  await send(ANA.number, "answer");
  expect(peer.sent).toMatchObject([{ message: "answer" }]);

  const [{ args, pid }] = program.runs();
  const daemon = ["daemon", "--http", expect.stringMatching(/^127\.0\.0\.1:\d+$/), "--receive-mode", "manual"];
  expect(args).toEqual(["--config", "/data/my signal", "-a", BOT.number, ...daemon, "--no-receive-stdout"]);
  await failureOf(gateway.stop());
  await soon(() => !isRunning(pid));
});

test("the setting for trust goes before the command, where signal-cli takes it", async () => {
  const program = (await started(startSignal())).program(scratchDir());
  await managed({ cliPath: program.path, trustNewIdentities: "always" });
  expect(program.runs()[0].args.slice(0, 5)).toEqual(["--trust-new-identities", "always", "-a", BOT.number, "daemon"]);
});

test("a daemon that exits is quoted", async () => {
  const { path } = writeProgram(
    scratchDir(),
    "signal-cli",
    'console.error("User is not registered."); process.exit(1);',
  );
  expect(await failureOf(managed({ cliPath: path }))).toMatchObject(
    refusal("transient", "exited (1): User is not registered."),
  );
});

test("a missing program is named", async () => {
  const cliPath = join(scratchDir(), "signal-cli");
  expect((await failureOf(managed({ cliPath }))).message).toMatch(/signal-cli: (?:not found|No such file)/);
});

test("a port that something else holds is never taken for its own daemon", async () => {
  const peer = await started(startSignal());
  const program = peer.program(scratchDir());
  const error = await failureOf(managed({ cliPath: program.path, httpPort: peer.port }));
  expect(error).toMatchObject(refusal("transient", "Set transport.httpPort"));
  expect(program.runs()).toEqual([]);
});

test.each([
  [{}, "set account"],
  [{ account: "5550000000" }, "such as +15550001111"],
  [{ account: BOT.number, transport: { kind: "container" } }, "needs one"],
  [{ account: BOT.number, transport: { url: "http://127.0.0.1" } }, "a url goes with"],
])("%j is refused: %s", async (settings, words) => {
  await expect(open(signal, settings)).rejects.toThrow(words);
});

test("a named account inherits neither the number nor the transport", async () => {
  const peer = await started(startSignal());
  const seen = {};
  const recording = {
    ...signal,
    open: ({ accountId, settings }) => ((seen[accountId] = settings), Promise.reject(new Error("seen"))),
  };
  await startGatewayOn(recording, { ...peer.settings, accounts: { work: { account: ANA.number }, bare: {} } });
  expect(seen.default).toMatchObject(peer.settings);
  expect([seen.work.transport, seen.bare.transport, seen.bare.account]).toEqual([undefined, undefined, undefined]);
});
