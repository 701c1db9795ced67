import { afterEach, expect, it, vi } from "vitest";
import { sessionMachine } from "../../machines/session/machine.ts";
import { Step } from "../../src/agent/steps/step.ts";
import { Turn } from "../../src/agent/turn.ts";
import { Router } from "../../src/host/router.ts";
import { Intake } from "../../src/inbound/intake.ts";
import { Deliveries } from "../../src/outbound/deliveries.ts";
import { Messages } from "../../storage/agent/messages.ts";
import { simulate } from "./simulate.ts";

const { guards } = sessionMachine.implementations;

/** Replaces a method or guard with one that is given the real one first. */
function plant(object, name, replacement) {
  const real = object[name];
  vi.spyOn(object, name).mockImplementation(function (...values) {
    return replacement.call(this, (...changed) => real.apply(this, changed), ...values);
  });
}

const BUGS = [
  [
    "acknowledging before the commit",
    "nothing is acknowledged before it is stored",
    () => plant(Intake.prototype, "receive", async (real, ...values) => void real(...values).catch(() => {})),
  ],
  ["no dedupe", "no message is consumed twice", () => plant(Messages.prototype, "original", () => undefined)],
  [
    "taking a result whatever its step",
    "no stale result is sent",
    () => plant(guards, "isCurrent", (_, { event }) => "step" in event),
  ],
  [
    "posting a final under message_tool",
    "no private text is sent",
    () => plant(guards, "finalIsVisible", (_, { context }) => context.run.final.kind === "text"),
  ],
  [
    "recovering a recovery",
    "at most one recovery retry",
    () =>
      plant(guards, "finalIsStranded", (real, { context }) =>
        real({ context: { ...context, run: { ...context.run, purpose: "turn" } } }),
      ),
  ],
  [
    "replying from the default account",
    "no reply goes to the wrong place",
    () =>
      plant(Turn.prototype, "reply", (real, ...values) => {
        const reply = real(...values);
        return { ...reply, address: { ...reply.address, accountId: "default" } };
      }),
  ],
  [
    "sending a reply's chunks backwards",
    "replies keep their order and come once",
    () => plant(Turn.prototype, "chunks", (real, post) => real(post).reverse()),
  ],
  [
    "not aborting a run that was stopped",
    "one run per session",
    () => vi.spyOn(AbortController.prototype, "abort").mockImplementation(function () {}),
  ],
  [
    "repeating any tool after a crash",
    "no tool with effects is repeated",
    () =>
      plant(Step.prototype, "report", (real, result, payload) =>
        real({ ...result, calls: result.calls?.map((call) => ({ ...call, effect: "idempotent" })) }, payload),
      ),
  ],
  [
    "not resuming sessions after a restart",
    "everything is idle in the end",
    () =>
      plant(
        Router.prototype,
        "send",
        (real, scope, signal, payload) => signal.type === "resume" || real(scope, signal, payload),
      ),
  ],
  [
    "not sending the outbox after a restart",
    "everything is idle in the end",
    () => plant(Deliveries.prototype, "recover", async () => {}),
  ],
];

afterEach(() => vi.restoreAllMocks());

it.each(BUGS)("catches %s: %s", { timeout: 120_000 }, async (_, rule, plantIt) => {
  plantIt();
  let violation;
  for (let seed = 1; seed <= 40 && violation?.rule !== rule; seed++) ({ violation } = await simulate(seed));
  expect(violation?.rule).toBe(rule);
});
