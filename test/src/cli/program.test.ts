import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { createProgram } from "../../../src/cli/program.ts";

const leaves = (parent, prefix = "") =>
  parent.commands.flatMap((command) =>
    command.commands.length > 0 ? leaves(command, `${command.name()} `) : [[prefix + command.name(), command]],
  );
const commands = leaves(createProgram());
const flagsOf = (command) => command.options.map(({ long }) => long);
const page = readFileSync(new URL("../../../docs/cli.md", import.meta.url), "utf8");

it("has a row in the manual for every command", () => {
  const names = commands.map(([name]) => name);
  expect(names.filter((name) => !new RegExp(`^\\| \`${name}[ \`]`, "m").test(page))).toEqual([]);
});

it("gives --json to every command but the interactive ones", () => {
  const without = commands.filter(([, command]) => !flagsOf(command).includes("--json")).map(([name]) => name);
  expect(without.sort()).toEqual(["channels login", "chat", "gateway", "init"]);
});

it.each(commands)("%s takes --config and --state-dir", (_name, command) => {
  expect(flagsOf(command)).toEqual(expect.arrayContaining(["--config", "--state-dir"]));
});
