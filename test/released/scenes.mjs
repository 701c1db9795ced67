// What a release is made to do before it is killed. Each scene leaves one state directory, and each sender in it is
// one case. A scene uses the public API only, so that any release can play it.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const QUIET_MS = 500;
const never = new Promise(() => {});
const open = { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open", streaming: { mode: "off" } };
const calling = (...calls) => ({ calls: calls.map(([name, args]) => ({ name, args })) });

export const BASE_CONFIG = {
  channels: { telegram: open, slack: open },
  session: { dmScope: "per-channel-peer" },
  commands: { allowFrom: { "*": ["*"] } },
  agents: { defaults: { maxConcurrent: 32, compaction: { keepRecentTokens: 1 } } },
};

export const SCENES = {
  runs: {
    async play({ say, telegram, clock, ModelError }) {
      await say("model", "my name is Ana", "Hello, Ana.");
      await say("model", "what is my name?", never);

      await say("readOnly", "look twice", calling(["look", { what: "done" }], ["look", { what: "open" }]));
      await say("idempotent", "put it", calling(["put", { what: "open" }]));
      const payments = ["done", "open", "next"].map((what) => ["pay", { what }]);
      await say("unknown", "pay thrice", calling(...payments));

      telegram.intercept = (call, { to }) => call === "send" && to === "message" && never;
      await say("message", "tell me", calling(["message", { action: "send", message: "On my way." }]));

      await say("steering", "how far?", calling(["put", { what: "open" }], ["pay", { what: "skipped" }]));
      await say("steering", "use metric");
      await clock.advance(QUIET_MS);

      await say("aborting", "/queue interrupt");
      await say("aborting", "old plan", never);
      await say("aborting", "new plan");

      await say("compacting", "first", "One.");
      await say("compacting", "second", "Two.");
      await say("compacting", "/compact", never);

      await say("owned", "my order is late");

      await say("backingOff", "try me", () => Promise.reject(new ModelError("rate_limit", "slow down", 20_000)));
    },
  },

  queues: {
    config: { messages: { inbound: { byChannel: { slack: 3000 } } } },
    async play({ say, slack, model, clock }) {
      const settings = {
        followup: "followup",
        collect: "collect",
        steer: "steer",
        summarize: "followup cap:2 drop:summarize",
        old: "followup cap:2 drop:old",
        new: "followup cap:2 drop:new",
      };
      for (const [from, setting] of Object.entries(settings)) {
        await say(from, `/queue ${setting}`);
        await say(from, "ant", never);
        for (const text of ["bee", "cat", "dog"]) await say(from, text);
      }
      await clock.advance(QUIET_MS);

      await say("draining", "/queue followup debounce:5s");
      const hold = model.hold();
      await say("draining", "ant");
      await say("draining", "bee");
      hold.release("Done.");

      await slack.write("about the trip", { from: "debouncing", id: "debouncing-1" });
      await clock.advance(100);
      await slack.write("which day?", { from: "debouncing", id: "debouncing-2" });
    },
  },

  slots: {
    config: { agents: { defaults: { maxConcurrent: 1 } } },
    async play({ say, clock }) {
      await say("holder", "first", never);
      // Their names are out of alphabetical order, so that an order by key shows.
      for (const from of ["zoe", "ana", "max"]) {
        await clock.advance(10);
        await say(from, `from ${from}`);
      }
    },
  },

  broadcast: {
    config: {
      agents: { entries: { writer: { default: true }, critic: {} } },
      broadcast: { strategy: "sequential", "telegram:-300": ["writer", "critic"] },
    },
    play: ({ say }) => say({ from: "1", room: "-300", mentions: { bot: true } }, "review this", never),
  },

  replies: {
    config: { channels: { telegram: { ...open, textChunkLimit: 20 }, slack: open } },
    async play({ say, gateway, telegram, slack, clock, stateDir, ChannelError }) {
      telegram.intercept = (call, { to, content }) => {
        if (call !== "send") return undefined;
        if (to === "givenUp") throw new ChannelError("permanent", "the bot is blocked");
        if (to === "retrying") throw new ChannelError("transient", "too many requests", 30_000);
        return (to === "inFlight" || content.text.startsWith("Second")) && never;
      };
      await say("inFlight", "one", "Reply one.");
      await say("inFlight", "two", "Reply two.");
      await say("chunks", "at length", "First paragraph.\n\nSecond paragraph.\n\nThird paragraph.");
      await say("givenUp", "anyone?", "Nobody hears this.");
      await say("retrying", "busy?", "Not any more.");

      slack.reachable = false;
      slack.disconnect();
      await say({ from: "pending", on: slack }, "one", "Reply **one**.");
      await say({ from: "pending", on: slack }, "two", "Reply two.");
      await gateway.send({ channel: "slack", to: "operator", threadId: "7", text: "From the operator." });

      mkdirSync(join(stateDir, "workspace"), { recursive: true });
      writeFileSync(join(stateDir, "workspace/report.txt"), "All is well.\n");
      const send = ["message", { action: "send", message: "The report.", media: "report.txt" }];
      await say({ from: "file", on: slack }, "send the report", calling(send), "NO_REPLY");
      // The clock does not wait for the file system.
      while ((await gateway.why("send the report"))[0].fate === "running") await clock.settle();
    },
  },

  settled: {
    config: {
      channels: { telegram: open, slack: { ...open, dmPolicy: "pairing", allowFrom: [], dm: { groupEnabled: true } } },
    },
    async play({ say, gateway, restart, telegram, slack, cli, ModelError }) {
      await say({ from: "ana", room: "-100" }, "lunch?");
      await say({ from: "raj", room: "-100" }, "noodles");

      await say("compacted", "my boat is the Heron", "A fine name.");
      await say("compacted", "it is blue", "A fine colour.");
      await say("compacted", "/compact", "SUMMARY: they own a boat.");

      await say("reset", "forget this", "Noted.");
      await say("reset", "/new");

      await say("overrides", "/queue collect cap:7");
      await say("overrides", "/verbose on /reasoning on");

      await say({ from: "friend", on: slack }, "let me in");
      await gateway.stop();
      const [{ code }] = JSON.parse(cli("pairing", "list", "slack", "--json"));
      cli("pairing", "approve", "slack", code);
      await restart();
      await say({ from: "friend", room: "C1", mentions: { bot: true }, on: slack }, "/activation always");
      await say({ from: "friend", room: "C2", mentions: { bot: true }, on: slack }, "/send off");
      await say({ from: "stranger", on: slack }, "me too");

      await telegram.link().saveCursor("4711");

      await say("failed", "this fails", () => Promise.reject(new ModelError("auth", "the key was refused")));
      await say("setAside", "this crashes");
    },
  },

  senderless: {
    async play({ telegram }) {
      await telegram.write("from nobody", { id: "nobody-1", sender: undefined });
    },
  },
};

/** A call about something `open`, and the owner's reply, never end. */
export const PLUGIN = {
  tools: Object.entries({ look: "readOnly", put: "idempotent", pay: "unknown" }).map(([name, effect]) => ({
    name,
    effect,
    description: name,
    inputSchema: { type: "object" },
    execute: ({ what }) => (what === "open" ? never : `${name} ${what}`),
  })),
  owners: [
    {
      id: "desk",
      claims({ peer }) {
        if (peer.id === "setAside") throw new Error("the desk is closed");
        return peer.id === "owned";
      },
      reply: () => never,
    },
  ],
};
