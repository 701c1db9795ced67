import { expect, it } from "vitest";
import { agentFiles, assistant, chained, header, jsonl, T0, transcript, user } from "../../support/openclaw.ts";
import { imported, MAIN, TRANSCRIPT } from "./support.ts";

const withText = (text) => imported({ ...agentFiles("main"), [TRANSCRIPT]: text });
const [a, b, c, d] = [user("a"), assistant("b"), user("c"), assistant("d")];

it.each([
  ["a plain chain", [a, b, c], ["a", "b", "c"]],
  ["a branch", [a, b, c, { ...user("c again"), parentId: "e2" }], ["a", "b", "c again"]],
  ["a side entry at the end", [a, b, { ...c, appendMode: "side" }], ["a", "b"]],
  ["a leaf that points back", [a, b, c, { type: "leaf", targetId: "e2" }], ["a", "b"]],
  [
    "more after such a leaf",
    [a, b, c, { type: "leaf", targetId: "e2" }, { ...user("on"), parentId: "e2" }],
    ["a", "b", "on"],
  ],
  ["a leaf that points nowhere", [a, b, { type: "leaf", targetId: null }], []],
  ["other kinds of entry", [a, { type: "model_change", modelId: "m" }, { type: "custom", data: 1 }, b], ["a", "b"]],
  [
    "a compaction",
    [a, b, c, { type: "compaction", summary: "sum", firstKeptEntryId: "e3", tokensBefore: 9 }, d],
    ["sum", "c", "d"],
  ],
  [
    "a reset",
    [a, { type: "compaction", summary: "sum", firstKeptEntryId: "e1" }, { type: "reset", reason: "new" }, c],
    ["c"],
  ],
  ["a reset that keeps a tail", [a, b, c, { type: "reset", reason: "idle", firstKeptEntryId: "e3" }, d], ["c", "d"]],
  ["a parent that is missing", [a, { ...b, parentId: "lost" }], ["a", "b"]],
  ["parents in a circle", [{ ...a, parentId: "e2" }, b], ["a", "b"]],
  ["an answer that failed", [a, assistant("half", { stopReason: "error" }), b], ["a", "b"]],
])("shows the model the live conversation, given %s, and stores every entry", async (_, entries, shown) => {
  const state = await withText(transcript(...entries));
  expect(state.shown()).toEqual(shown);
  expect(await state.step("validate")).toMatchObject([{ events: entries.length, validated: 1, errors: [] }]);
});

it("goes by file order where there are no IDs", async () => {
  expect((await withText(jsonl([{ type: "session", id: "s1" }, a, b, c]))).shown()).toEqual(["a", "b", "c"]);
});

it("keeps an entry that the model is not shown as it was written", async () => {
  const line = '{"type":"custom", "id":"e9", "data":{"big":123456789012345678901}}';
  const state = await withText(jsonl([header(), line]));
  expect(state.using(MAIN, ({ db }) => db.all("SELECT line FROM legacy_entries"))).toEqual([{ line }]);
});

it("carries over images, thoughts, tool calls and their results", async () => {
  const image = { type: "image", data: "aGk=", mimeType: "image/png" };
  const parts = [
    { type: "thinking", thinking: "hm" },
    { type: "toolCall", id: "t1", name: "find", arguments: { q: 1 } },
  ];
  const result = {
    role: "toolResult",
    toolCallId: "t1",
    toolName: "find",
    content: [{ type: "text", text: "no" }],
    details: { n: 0 },
    isError: true,
  };
  const state = await withText(
    transcript(user([{ type: "text", text: "see" }, image]), assistant(parts, { stopReason: "toolUse" }), {
      type: "message",
      message: result,
    }),
  );
  expect(state.entries()).toMatchObject([
    { role: "user", content: [{ type: "text", text: "see" }, image] },
    { role: "assistant", content: parts, model: "older", usage: { input: 10, output: 2 }, stopReason: "toolUse" },
    result,
  ]);
  expect(state.using(MAIN, (store) => store.transcript.from(MAIN, 0).map(({ at }) => at - T0))).toEqual([
    0, 1000, 2000,
  ]);
});

it("skips malformed lines, and names each by its number", async () => {
  const [first, , third] = chained([a, b, c]);
  const damaged = Buffer.from([0x22, 0xff, 0x22, 0x0a]);
  const state = await withText(
    Buffer.concat([Buffer.from(jsonl([header(), first, "{oops", "[]", third])), damaged, Buffer.from('{"type":"mess')]),
  );
  expect(state.shown()).toEqual(["a", "c"]);
  expect(state.report.warnings.map((warning) => warning.split("s1.jsonl:")[1])).toEqual([
    "3: is not JSON, and is skipped",
    "4: is not an entry with a type, and is skipped",
    "6: is not UTF-8 text, and is skipped",
    "7: is not JSON, and is skipped",
  ]);
});

it("counts the bad lines beyond the first twenty", async () => {
  const { report } = await withText("x\n".repeat(25));
  expect(report.warnings.slice(20)).toEqual(["and 5 more"]);
});

it("reads a transcript as an editor saves it, whatever the length of a line", async () => {
  const long = "é😀\u2028".repeat(100_000);
  const state = await withText(`\uFEFF${transcript(user(long), b).trimEnd().replaceAll("\n", "\r\n\r\n")}`);
  expect([state.shown(), state.report.warnings]).toEqual([[long, "b"], []]);
});

it("refuses a format that is newer than it knows", async () => {
  const state = await withText(jsonl([header(5), ...chained([a])]));
  expect([state.keys(), state.report.errors]).toEqual([[], [expect.stringContaining("is in format 5")]]);
});

it("says so when a message is left out for its type or its role", async () => {
  const state = await withText(
    transcript({ ...a, type: "Message" }, { ...a, message: { role: "User", content: "x" } }, b),
  );
  expect([state.shown(), state.report.warnings]).toEqual([
    ["b"],
    [
      expect.stringContaining(':2: has a message, but the type "Message"'),
      expect.stringContaining(':3: has the role "User"'),
    ],
  ]);
});
