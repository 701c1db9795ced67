import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** When every scene begins. */
export const START = Date.UTC(2026, 0, 1, 12);

// Pairing codes and deadlines expire, so a command has to believe that it runs just after the scene.
const shiftClock = `const { now } = Date, shift = ${START + 1000} - now(); Date.now = () => now() + shift;`;

/** Runs a build's commands on a state directory. Each returns its output, or throws if it fails. */
export function cliOf(build, stateDir) {
  const program = ["--import", `data:text/javascript,${encodeURIComponent(shiftClock)}`, join(build, "dist/cli.js")];
  const options = { env: { HOME: stateDir, CHARTROOM_STATE_DIR: stateDir }, encoding: "utf8", stdio: "pipe" };
  return (...args) => execFileSync(process.execPath, [...program, ...args], options);
}

/** A line for each command with its arguments, and one for each of its flags, read from `--help`. */
export function commandsOf(cli, path = []) {
  const help = cli(...path, "--help");
  const unnamed = (text) => text.replace(/([<[])[^>\]]*?(\.\.\.)?([>\]])/g, "$1x$2$3");
  const usage = /^Usage: (.*)/.exec(help)[1].replace(" [options]", "");
  const flags = [...help.matchAll(/^ {2}((?:-\w, )?--[\w-]+(?: [<[]\S+)?)/gm)].map(([, flag]) => flag);
  const children = [...(help.split("\nCommands:\n")[1] ?? "").matchAll(/^ {2}([\w-]+)/gm)].map(([, name]) => name);
  return [
    ...[usage, ...flags.map((flag) => ["chartroom", ...path, flag].join(" "))].map(unnamed),
    ...children.filter((name) => name !== "help").flatMap((name) => commandsOf(cli, [...path, name])),
  ];
}
