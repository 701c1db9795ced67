import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ModelChoices } from "../../../../src/agent/model-choices.ts";
import { COMMAND_MENU } from "../../../../src/inbound/commands/catalogue.ts";
import { commandRefusal, interpret, isControlCommand } from "../../../../src/inbound/commands/interpret.ts";
import { dm, inRoom } from "../../../support/messages.ts";

const effective = {
  queue: { mode: "steer", debounceMs: 500, cap: 20, drop: "summarize" },
  reasoning: "off",
  verbose: "off",
  activation: "mention",
};
const facts = {
  model: "acme/m1",
  contextTokens: 500,
  contextWindow: 2000,
  compactionCount: 2,
  queueDepth: 3,
  running: true,
};
const models = new ModelChoices({}, { candidates: () => [{ provider: "acme", id: "m1" }] }, "main");
const photo = { attachments: [{ kind: "image", ref: "p" }] };

function run(message, context = {}) {
  const inbound = typeof message === "string" ? dm("1", message) : message;
  const defaults = {
    authority: "authorised",
    overrides: {},
    restrictions: {},
    configured: effective,
    effective,
    models,
    status: () => facts,
  };
  const { reason: _, ...outcome } = interpret(inbound, { ...defaults, ...context });
  return outcome;
}
const prompt = (text, directives = {}, steer = false) => ({ prompt: { text, directives, steer } });

describe("what is a command", () => {
  test.each(["/stop", "/STOP", " /stop\n", "/stop:", "/stop now", "/stop!"])("%j stops", (text) => {
    expect(run(text)).toEqual({ control: { action: "stop" }, answer: "Stopped." });
  });

  test.each(["stop", "Abort!", "esc.", "EXIT", "interrupt…", "halt。", "Please  stop!!"])("so does %j", (text) => {
    expect(run(text).control).toEqual({ action: "stop" });
  });

  test.each([
    "/unknown thing",
    "/stopwatch",
    "/status@other_bot",
    "/new/file.txt",
    "/constructor",
    "stop the car",
    "please /stop",
    "and /new",
    "what does /verbose do?",
    "see https://example.com/status and a/help",
    "  two  spaces\n\n\tand a tab ",
  ])("%j is ordinary text", (text) => {
    expect(run(text)).toEqual(prompt(text));
    expect(isControlCommand(dm("1", text), "owner", models)).toBe(false);
  });

  test("a photo captioned with a stop word is a photo", () => {
    expect(run(dm("1", "Exit", photo))).toEqual(prompt("Exit"));
  });

  test.each(["/status", "/help", "halt", "/verbose on", "/queue nonsense", "/new hello", "/send off"])(
    "%j is a control command, unless its sender is unauthorised and so ignored",
    (text) => {
      expect(isControlCommand(dm("1", text), "authorised", models)).toBe(true);
      expect(isControlCommand(dm("1", text), "none", models)).toBe(false);
      expect(commandRefusal(dm("1", text), "none", models)).toMatchObject({ key: "commands.allowFrom" });
      expect(commandRefusal(dm("1", text), "authorised", models)).toBeUndefined();
    },
  );

  test("an unauthorised sender's inline commands stay in the text", () => {
    expect(run("hi /status /verbose on", { authority: "none" })).toEqual(prompt("hi /status /verbose on"));
  });

  test("an inline command does not make a control command", () => {
    expect(isControlCommand(dm("1", "hi /status"), "owner", models)).toBe(false);
  });
});

describe("what is never scanned", () => {
  test.each([
    "`/verbose on`",
    "run `x /verbose on y` now",
    "run `` a ` /status b `` now",
    "```\n/verbose on\n```",
    "~~~sh\n/status\n~~~",
    "````\n```\n/status\n```\n````",
    "look\r\n```\r\n/status",
    "> /status\nthey said",
  ])("code and quoted lines: %j", (text) => {
    expect(run(text)).toEqual(prompt(text));
  });

  test("text after a closed fence or a lone backtick is scanned again", () => {
    expect(run("```\nx\n```\n/v on go")).toEqual(prompt("```\nx\n```\ngo", { verbose: "on" }));
    expect(run("it`s /v on fine")).toEqual(prompt("it`s fine", { verbose: "on" }));
  });

  test("quotes, recent messages and forwarded text", () => {
    const recent = [{ sender: { id: "2" }, text: "/new" }];
    expect(run(dm("1", "hi", { ReplyToBody: "/stop", recent }))).toEqual(prompt("hi"));
    expect(run(dm("1", "/new", { forwardedFrom: "Eve" }))).toEqual(prompt("/new"));
    expect(run(dm("1", "a /v on", { forwardedFrom: "Eve" }))).toEqual(prompt("a /v on"));
  });

  test("history that an adapter wrapped around the text keeps its directives", () => {
    const message = dm("1", "Ana: /v on go\n\nRaj: /v on go", { BodyForCommands: "/v on go" });
    expect(run(message)).toEqual(prompt("Ana: /v on go\n\nRaj: go", { verbose: "on" }));
  });

  test("directives leave the model's text even where the adapter removed the bot's name for parsing", () => {
    const addressed = dm("1", "/verbose@mo_bot on hi", { BodyForCommands: "/verbose on hi" });
    expect(run(addressed)).toEqual(prompt("hi", { verbose: "on" }));
    const named = dm("1", "hey @mo_bot /v full hi", { BodyForCommands: "hey /v full hi" });
    expect(run(named)).toEqual(prompt("hey @mo_bot hi", { verbose: "full" }));
  });

  test("any text in a fence reaches the model unchanged", () => {
    const piece = fc.constantFrom("/v on", "/status", "/queue collect", "/new", "\n", " ", "`", "~~~", "x");
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const text = `${"`".repeat(40)}\n${pieces.join("")}\n${"`".repeat(40)}`;
        expect(run(text)).toEqual(prompt(text));
      }),
      { seed: 7 },
    );
  });
});

describe("directives", () => {
  test.each([
    ["/verbose on", { verbose: "on" }, "Verbose is now on."],
    ["/V: FULL", { verbose: "full" }, "Verbose is now full."],
    ["/reason:stream", { reasoning: "stream" }, "Reasoning is now stream."],
    ["/v on /reasoning on", { verbose: "on", reasoning: "on" }, "Verbose is now on.\n\nReasoning is now on."],
    [
      "/queue collect debounce:1.5s cap:5",
      { queue: { mode: "collect", debounceMs: 1500, cap: 5 } },
      "Queue is now collect (debounce 1500ms, cap 5, drop summarize).",
    ],
  ])("%j alone is stored and acknowledged", (text, overrides, answer) => {
    expect(run(text)).toEqual({ overrides, answer });
  });

  test.each([
    ["250", 250],
    ["0", 0],
    ["20ms", 20],
    ["2m", 120_000],
    ["1H", 3_600_000],
    ["1d", 86_400_000],
  ])("debounce:%s is %i ms", (duration, debounceMs) => {
    expect(run(`/queue debounce:${duration}`).overrides).toEqual({ queue: { debounceMs } });
  });

  test("queue options join the stored ones, and a reset clears only those", () => {
    const overrides = { verbose: "on", queue: { mode: "collect" } };
    expect(run("/queue drop:old", { overrides }).overrides).toEqual({
      verbose: "on",
      queue: { mode: "collect", drop: "old" },
    });
    expect(run("/queue reset", { overrides }).overrides).toEqual({ verbose: "on" });
    expect(run("/queue default", { overrides }).overrides).toEqual({ verbose: "on" });
    expect(overrides.queue).toEqual({ mode: "collect" });
  });

  test("no argument reports the value", () => {
    expect(run("/verbose")).toEqual({ answer: "Verbose is off. Use `/verbose on|off|full`." });
    expect(run("/queue").answer).toContain("steer (debounce 500ms, cap 20, drop summarize)");
  });

  test.each([
    ["/verbose loud", "on|off|full"],
    ["/reasoning:maybe", "on|off|stream"],
    ["/queue fast", "steer|followup|collect|interrupt"],
    ["/queue collect cap:0", "cap:<n>"],
    ["/queue collect debounce:soon", "debounce:<time>"],
    ["/queue debounce:-1", "debounce:<time>"],
    ["/queue drop:all", "summarize|old|new"],
  ])("%j changes nothing and lists the options", (text, options) => {
    expect(run(text)).toEqual({ answer: expect.stringContaining(options) });
  });

  test.each([
    ["/verbose on fix it", "fix it"],
    ["fix /verbose on it", "fix it"],
    ["fix it /verbose on", "fix it"],
    ["/verbose on\n    indented\n\n  a  b\n", "    indented\n\n  a  b\n"],
    ["one\n/verbose on\ntwo", "one\ntwo"],
    ["one /verbose on\r\n\r\ntwo", "one\r\n\r\ntwo"],
  ])("amid text, %j applies to that message only", (text, rest) => {
    expect(run(text)).toEqual(prompt(rest, { verbose: "on" }));
  });

  test("an inline queue directive takes only its own arguments", () => {
    const directives = { queue: { mode: "followup", cap: 2 } };
    expect(run("/queue followup cap:2 collect the data")).toEqual(prompt("collect the data", directives));
  });

  test.each(["go /queue cap:none", "go /queue reset"])("%j is explained, and the text still runs", (text) => {
    expect(run(text)).toEqual({ answer: expect.stringContaining("/queue"), ...prompt("go") });
  });

  test("a directive as a caption goes with its photo", () => {
    expect(run(dm("1", "/v on", photo))).toEqual(prompt("", { verbose: "on" }));
  });
});

describe("status and help", () => {
  test("status gives the model, context, compactions, queue and activation", () => {
    expect(run(inRoom("g", "1", "/status")).answer.split("\n")).toEqual([
      "**Status:** running",
      "",
      "- Model: `acme/m1`",
      "- Thinking: left to the model",
      "- Context: 500 of 2000 tokens (25%)",
      "- Compactions: 2",
      "- Queue: steer (debounce 500ms, cap 20, drop summarize), depth 3",
      "- Activation: mention",
      "- Reasoning: off",
      "- Verbose: off",
    ]);
  });

  test("inline, they are answered once and the rest runs", () => {
    expect(run("/help me write /help")).toEqual({ answer: run("/help").answer, ...prompt("me write") });
    expect(run("hi /status there")).toEqual({ answer: run("/status").answer, ...prompt("hi there") });
  });

  test("every menu entry is a command that help lists", () => {
    expect(COMMAND_MENU).toHaveLength(16);
    for (const { name } of COMMAND_MENU) {
      expect(isControlCommand(dm("1", `/${name}`), "owner", models)).toBe(true);
      expect(run("/help").answer).toContain(`\`/${name}`);
    }
  });
});

describe("session control", () => {
  test.each(["/new", "/reset"])("%s confirms, or runs its trailing text instead", (command) => {
    const control = { action: "reset" };
    expect(run(command)).toEqual({ control, answer: "New session started." });
    expect(run(`${command} plan\n  a trip /v on`)).toEqual({ control, ...prompt("plan\n  a trip", { verbose: "on" }) });
    expect(run(dm("1", command, photo))).toEqual({ control, ...prompt("") });
  });

  test("steer forces its text into the run, and needs some", () => {
    expect(run("/steer use metric")).toEqual(prompt("use metric", {}, true));
    expect(run("/tell:stop")).toEqual(prompt("stop", {}, true));
    expect(run("/steer")).toEqual({ answer: "Use `/steer <text>`." });
  });

  test("compact keeps 800 code points of its focus", () => {
    expect(run("/compact")).toEqual({ control: { action: "compact" } });
    expect(run(`/compact ${"😀".repeat(900)}`).control).toEqual({ action: "compact", focus: "😀".repeat(800) });
  });
});

describe("owner commands", () => {
  const owner = { authority: "owner", overrides: { verbose: "on", sendPolicy: "deny" } };

  test.each(["/activation always", "/send off"])("%j is refused to others", (text) => {
    const answer = expect.stringContaining("Only an owner");
    expect(run(inRoom("g", "1", text))).toEqual({ answer, key: "commands.ownerAllowFrom" });
  });

  test("activation is stored, in rooms only", () => {
    expect(run(inRoom("g", "1", "/activation Always"), owner).overrides).toEqual({
      ...owner.overrides,
      activation: "always",
    });
    expect(run("/activation always", owner)).toEqual({ answer: "`/activation` works only in rooms." });
    expect(run(inRoom("g", "1", "/activation often"), owner)).toEqual({
      answer: expect.stringContaining("mention|always"),
    });
  });

  test("send allows, denies or unsets", () => {
    expect(run("/send on", owner).overrides).toEqual({ verbose: "on", sendPolicy: "allow" });
    expect(run("/send off", { authority: "owner" }).overrides).toEqual({ sendPolicy: "deny" });
    expect(run("/send inherit", owner).overrides).toStrictEqual({ verbose: "on" });
    expect(run("/send", owner)).toEqual({ answer: "Sending is off. Use `/send on|off|inherit`." });
  });
});
