import { afterEach, expect, it, vi } from "vitest";
import { sessionMachine } from "../../machines/session/machine.ts";
import { Scope } from "../../src/decisions/scope.ts";
import { Router } from "../../src/host/router.ts";
import { Messages } from "../../storage/agent/messages.ts";
import { ANSWERED_ONCE, CORRECTS, HAS_TRUE_FATE, OLD_WORDS, OWN_WORDS, STEERS } from "./edit-checks.ts";
import { plant } from "./plant.ts";
import { addCounts, describeViolation, simulate, simulateEverything } from "./simulate.ts";

const { guards } = sessionMachine.implementations;

afterEach(() => vi.restoreAllMocks());

it("keeps every rule with staff, jobs, edits and deletions in one traffic", async () => {
  const counts = {};
  for (const seed of [1, 2, 8]) {
    const result = await simulateEverything(seed);
    expect(describeViolation(result)).toBeUndefined();
    addCounts(counts, { ...result.covered, ...result.revised, kills: result.kills });
  }
  expect(Object.keys(counts).filter((name) => counts[name] > 0)).toEqual(
    expect.arrayContaining([
      "approvals",
      "jobOccurrences",
      "kills",
      "edit steered",
      "edit applied: it replaced the text of a message that was waiting",
      "edit applied: it corrected the context",
      "deletion applied: it cancelled a message that was waiting",
      "deletion applied: it took its message out of the context",
    ]),
  );
});

const changeRevisions = (change) =>
  plant(Scope.prototype, "reviseMessage", (real, before, after) =>
    real(before, { ...after, ...change(before, after) }),
  );

it.each([
  [
    "refusing the edits of a message that overflowed",
    HAS_TRUE_FATE,
    () =>
      plant(Messages.prototype, "versions", (real, ...values) =>
        real(...values).filter(({ fate }) => fate !== "dropped"),
      ),
  ],
  [
    "calling an edit applied that was not stored",
    HAS_TRUE_FATE,
    () =>
      changeRevisions(
        (before, { message }) =>
          before.prompt?.kind === "request" && { message: { ...message, Body: before.message.Body } },
      ),
  ],
  ["keeping a waiting message's old prompt", OLD_WORDS, () => changeRevisions(({ prompt }) => ({ prompt }))],
  [
    "giving a waiting message the words of another",
    OWN_WORDS,
    () => changeRevisions((_, { prompt }) => prompt && { prompt: { ...prompt, text: "m1" } }),
  ],
  [
    "giving a late edit a turn",
    ANSWERED_ONCE,
    () =>
      plant(Router.prototype, "send", (real, scope, signal, payload) => {
        const isLate = signal.type === "edited" && scope.messageState(signal.messageId).fate === "answered";
        real(scope, isLate ? { type: "message", input: signal.input } : signal, payload);
      }),
  ],
  ["correcting a message behind its run's back", STEERS, () => plant(guards, "editsRun", () => false)],
  [
    "leaving the transcript as it was",
    CORRECTS,
    () => plant(Scope.prototype, "entry", (real, id) => (real(id)?.entry.role === "user" ? undefined : real(id))),
  ],
])("catches %s: %s", async (_, rule, plantIt) => {
  plantIt();
  let violation;
  for (let seed = 1; seed <= 40 && violation?.rule !== rule; seed++)
    ({ violation } = await simulate(seed, { hasEdits: true }));
  expect(violation?.rule).toBe(rule);
});
