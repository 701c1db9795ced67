import { expect, it, onTestFinished } from "vitest";
import { MemorySearch, passagesOf } from "../../../src/agent/workspace/search.ts";
import { Workspace } from "../../../src/agent/workspace/workspace.ts";
import { directoryWith } from "../config/support.ts";

it.each([
  [{ files: 2 }, "more than 2 Markdown files"],
  [{ entries: 4 }, "more than 4 files"],
  [{ bytes: 10 }, "its Markdown is more than"],
])("a search within %j has the memory and the newest notes, and says so", async (limit, gap) => {
  const names = ["MEMORY.md", "memory/2026-01-01.md", "memory/2026-01-02.md", "zoo/a.md"];
  const stateDir = directoryWith(Object.fromEntries(names.map((name) => [`workspace/${name}`, "otter"])));
  const files = { secrets: [], programs: [], commands: [] };
  const workspace = new Workspace({ config: {}, stateDir, agentId: "main", files });
  const search = new MemorySearch({ files: 9, entries: 9, bytes: 99, ...limit });
  onTestFinished(() => search.close());
  const request = { query: "otter", limit: 9, isPrivate: true };
  const { hits, gaps } = await search.search(workspace, request, new AbortController().signal);
  expect([hits.map(({ path }) => path).sort(), gaps]).toEqual([
    ["MEMORY.md", "memory/2026-01-02.md"],
    [expect.stringContaining(gap)],
  ]);
});

it("a long line is split between words, and keeps its number", () => {
  const line = "several words ".repeat(200);
  const passages = passagesOf(`\n${line}`);
  expect(passages.map(({ text }) => text).join("")).toBe(line);
  expect(new Set(passages.map(({ firstLine, text }) => `${firstLine}${text.at(-1)}`))).toEqual(new Set(["2 "]));
});
