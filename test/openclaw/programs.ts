// Runs the real OpenClaw, which scripts/with-openclaw has installed, and the built Chartroom.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";

const { OPENCLAW_INSTALL, OPENCLAW_NODE } = process.env;

export function assertOffline() {
  const isOffline = Object.keys(networkInterfaces()).join() === "lo";
  if (isOffline && OPENCLAW_INSTALL && OPENCLAW_NODE) return;
  throw new Error("This test runs only in a network namespace that has just loopback: use `npm run test:openclaw`.");
}

/** Its processes get no variable but those given, and all that they print goes to `logFile` too. */
export function createProgram([node, script], { home, logFile, env: variables = {} }) {
  assertOffline();
  const env = {
    PATH: `${dirname(node)}:${process.env.PATH}`,
    HOME: home,
    TMPDIR: join(home, "tmp"),
    TZ: "UTC",
    NO_COLOR: "1",
    ...variables,
  };
  mkdirSync(env.TMPDIR, { recursive: true });

  function launch(args, input = "") {
    const child = spawn(node, [script, ...args], { env, cwd: home });
    const kill = (signal = "SIGKILL") => (child.kill(signal), running.ended);
    const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
    const running = { stdout: "", stderr: "", kill, hasEnded, ended: once(child, "close").then(([code]) => code) };
    appendFileSync(logFile, `$ ${args.join(" ")}\n`);
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        running[stream] += text;
        appendFileSync(logFile, text);
      });
    }
    child.stdin.on("error", () => {}).end(input);
    return running;
  }

  /** Resolves to what a command printed, and rejects unless it exits with 0. */
  async function run(args, input) {
    const running = launch(args, input);
    const code = await running.ended;
    if (code === 0) return running.stdout;
    throw new Error(`\`${args.join(" ")}\` exited with ${code}:\n${running.stdout}${running.stderr}`);
  }

  /** Starts the gateway, and waits until it asks Telegram for messages. */
  async function gateway({ until, watch, telegram }, args = []) {
    const before = telegram.callsOf("getUpdates").length;
    const running = launch(["gateway", ...args]);
    watch(running);
    try {
      await until("the gateway to start", () => telegram.callsOf("getUpdates").length > before);
      return running;
    } catch (error) {
      await running.kill();
      throw error;
    }
  }

  return { run, gateway };
}

/** Its state directory is `.openclaw` in `home`. */
export const createOpenClaw = (home, logFile) =>
  createProgram([OPENCLAW_NODE, join(OPENCLAW_INSTALL, "node_modules/openclaw/openclaw.mjs")], {
    home,
    logFile,
    env: {
      DO_NOT_TRACK: "1",
      // One process, so that a signal reaches the gateway itself.
      OPENCLAW_NO_RESPAWN: "1",
      OPENCLAW_NO_AUTO_UPDATE: "1",
      OPENCLAW_DISABLE_BONJOUR: "1",
      OPENCLAW_OFFLINE: "1",
    },
  });
