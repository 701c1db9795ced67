import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { createProgram } from "../../../src/cli/program.ts";
import { commandReference } from "../../../src/cli/reference/markdown.ts";

const leaves = (parent, prefix = "") =>
  parent.commands.flatMap((command) =>
    command.commands.length > 0 ? leaves(command, `${command.name()} `) : [[prefix + command.name(), command]],
  );
const commands = leaves(createProgram());
const flagsOf = (command) => command.options.map(({ long }) => long);
const page = readFileSync(new URL("../../../docs/cli.md", import.meta.url), "utf8");

it("has docs/cli.md up to date", () => {
  expect(page === commandReference(createProgram()), "Run `npm run reference`").toBe(true);
});

it.each(commands)("has %s in the manual, with its help, arguments and flags", (name, command) => {
  const section = page.split(/^#+ /m).find((text) => text.startsWith(`${name}\n`));
  const own = command.options.filter(({ long }) => !["--config", "--state-dir"].includes(long));
  const texts = [
    command.usage(),
    command.description(),
    ...command.registeredArguments.map(({ description }) => description),
    ...own.flatMap(({ flags, description }) => [flags, description]),
  ];
  expect(texts.filter((text) => !section.replaceAll("\\", "").includes(text))).toEqual([]);
});

it("gives --json to every command but the interactive ones", () => {
  const without = commands.filter(([, command]) => !flagsOf(command).includes("--json")).map(([name]) => name);
  expect(without.sort()).toEqual(["channels login", "chat", "gateway", "init"]);
});

it.each(commands)("%s takes --config and --state-dir", (_name, command) => {
  expect(flagsOf(command)).toEqual(expect.arrayContaining(["--config", "--state-dir"]));
});
