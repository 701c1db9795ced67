import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { resolveStateDir, workspaceDir } from "../../../src/config/paths.ts";
import { configOf } from "../../support/config.ts";

it.each([
  ["here", { CHARTROOM_STATE_DIR: "/b" }, resolve("here")],
  [undefined, { CHARTROOM_STATE_DIR: "~/b", HOME: "/home/kim" }, "/home/kim/b"],
  [undefined, { CHARTROOM_STATE_DIR: "" }, join(homedir(), ".chartroom")],
])("finds the state directory from %s and %j", (flag, env, expected) => {
  expect(resolveStateDir(flag, env)).toBe(expected);
});

it("gives each agent its own workspace", () => {
  const entries = { a: {}, b: {}, c: { workspace: "~/c" }, d: { workspace: "desks/d" } };
  const config = configOf({ agents: { defaults: { workspace: "/desk" }, entries } });
  expect(Object.keys(entries).map((id) => workspaceDir(config, "/state", id))).toEqual([
    "/desk",
    "/state/workspace-b",
    join(homedir(), "c"),
    "/state/desks/d",
  ]);
  expect(workspaceDir(configOf(), "/state", "main")).toBe("/state/workspace");
});
