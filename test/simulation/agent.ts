import { ModelError } from "../../src/agent/models/model.ts";
import { never } from "./world.ts";

const FAILURES = ["rate_limit", "rate_limit", "transient", "overloaded", "auth", "invalid", "context_overflow"];

/** Models and tools that are slow, fail, hang and ignore aborts. Each word that a model writes is unique. */
export function createAgent(world, checks, { hasStaff }) {
  let lastCall = 0;
  let downUntil = 0;

  function chooseCalls(request, say) {
    // A model that went on asking for people would keep the world from coming to rest.
    const isWanted = (name) => (name === "handoff" ? world.fault("handoff", 0.3) : name !== "pay" || world.hasFaults);
    const names = request.tools.map(({ name }) => name).filter(isWanted);
    const argumentsOf = (name) =>
      name === "message"
        ? { action: "send", message: say("tool", 1 + world.below(25)) }
        : { ...(name === "pay" && { sum: lastCall }), ...(name === "handoff" && { reason: "it is hard" }) };
    return Array.from({ length: 1 + world.below(3) }, () => world.pick(names)).map((name) => ({
      type: "toolCall",
      id: `call${++lastCall}`,
      name,
      arguments: argumentsOf(name),
    }));
  }

  async function reply(request, turn, process) {
    const say = (kind, count) => checks.words(turn, request.signal.aborted ? "stale" : kind, count).join(". ");
    const callsTools = world.random() < 0.4;
    let text = "";
    for (let pieces = world.below(3) + Number(!callsTools); pieces > 0; pieces--) {
      const piece = `${say("text", world.pick([1, 12]))}.\n\n`;
      text += piece;
      request.onDelta({ type: "text", text: piece });
      await world.sleep(world.below(700));
      if (process.isDead || world.fault("model hangs", 0.01)) await never();
      if (world.fault("stream breaks", 0.02)) throw new ModelError("transient", "the stream broke");
    }
    return [...(text ? [{ type: "text", text }] : []), ...(callsTools ? chooseCalls(request, say) : [])];
  }

  async function call(process, request) {
    await world.sleep(world.below(1500));
    if (process.isDead) return never();
    if (world.fault("long outage", 0.003)) downUntil = world.now() + world.pick([40_000, 200_000]);
    if (world.now() < downUntil) throw new ModelError("transient", "the provider is down");
    if (world.fault("model error", 0.08)) throw new ModelError(world.pick(FAILURES), "refused", world.below(3000));
    const turn = checks.turnOf(request);
    if (!turn) return [{ type: "text", text: "a summary" }];
    if (world.random() < 0.05) return [{ type: "text", text: world.pick(["NO_REPLY", ""]) }];
    return reply(request, turn, process);
  }

  const modelFor = (process, id) => ({
    provider: "simulated",
    id,
    contextTokens: 2500,
    async call(request) {
      if (process.isDead) return never();
      const content = await call(process, request).finally(checks.modelCalled(process, request));
      return {
        role: "assistant",
        content,
        provider: "simulated",
        model: id,
        usage: { input: 1, output: 1 },
        stopReason: "stop",
      };
    },
  });

  const toolFor = (process, name, effect) => ({
    name,
    effect,
    origin: "plugin",
    description: name,
    inputSchema: { type: "object" },
    async execute(args, context) {
      if (process.isDead) return never();
      const ended = checks.toolCalled(process, { name, effect }, args, context);
      await world.sleep(world.below(2000));
      if (process.isDead || world.fault("tool hangs", 0.01)) await never();
      ended();
      if (world.fault("tool error", 0.05)) throw new Error("it broke");
      return { content: [{ type: "text", text: "done" }], isError: false };
    },
  });

  return (process) => {
    const models = ["first", "fallback"].map((id) => modelFor(process, id));
    // An approval is for one run, also of a tool that says it may be repeated.
    const asking = hasStaff ? [toolFor(process, "pay", world.pick(["readOnly", "idempotent", "unknown"]))] : [];
    return {
      runtime: { candidates: () => models, resolve: () => models[0] },
      tools: [toolFor(process, "read", "readOnly"), toolFor(process, "write", "unknown"), ...asking],
    };
  };
}
