import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { parseAst } from "vitest/node";

// Removing or renaming any of these breaks users. Adding one is a promise to keep it.
const SURFACE = {
  "src/index.ts": {
    values: "ChannelError ConfigError ModelError PLATFORM UnansweredError createGateway secret",
    types: `AccountContext AssistantMessage ChannelAdapter ChannelDefinition Chartroom ChartroomOptions Clock
      ConversationOwner Explanation Fate InboundEvent InboundMessage Link Model ModelMessage ModelRequest Plugin PluginTool RichText
      Runtime SendOptions SendRequest SendResult ToolContext ToolOutput TurnOrigin WebhookHandler
      Approval ChartroomEvents Draft Failure SentReply SessionInfo StartedTurn Status Takeover TranscriptLine TurnOptions TurnResult
      Hooks Refusal SendFacts ToolFacts TurnFacts Job JobOptions`,
  },
  "machines/index.ts": {
    values: "connectionMachine deliveryMachine routerMachine sessionMachine",
    types: `ConnectionEffect ConnectionEvent DeliveryEffect DeliveryEvent RouterEffect RouterEvent SessionEffect
      SessionEvent SessionInput`,
  },
  "src/testing/index.ts": {
    values: "contractChecks createScriptedModel createTestChannel createVirtualClock replay",
    types: `ContractCheck ContractPeer ContractSubject Recording Replay ScriptedModel ScriptedReply TestChannel
      VirtualClock`,
  },
};

describe.each(Object.entries(SURFACE))("%s", (file, surface) => {
  const [values, types] = [surface.values.split(/\s+/), surface.types.split(/\s+/)];

  it("exports these values", async () => {
    expect(Object.keys(await import(resolve(file))).sort()).toEqual(values);
  });

  it("exports these types", () => {
    const names = parseAst(readFileSync(file, "utf8"), { lang: "ts" })
      .body.filter(({ type }) => type.startsWith("Export"))
      .flatMap(({ declaration, specifiers }) => declaration?.id ?? specifiers.map(({ exported }) => exported))
      .map(({ name }) => name);
    expect(new Set(names)).toEqual(new Set([...values, ...types]));
  });

  it("has each value in the manual", () => {
    const manual = readFileSync("docs/library-reference.md", "utf8");
    expect(values.filter((name) => !manual.includes(name))).toEqual([]);
  });
});
