import { afterEach, expect, it, vi } from "vitest";
import { Turn } from "../../src/agent/turn.ts";
import { IN_CHAT, IN_PROMPT, simulateGuests } from "./guests.ts";
import { addCounts, describeViolation } from "./simulate.ts";

afterEach(() => vi.restoreAllMocks());

it("keeps guests apart through seeded traffic and faults", { timeout: 120_000 }, async () => {
  const own = { read: 0, sent: 0 };
  for (const seed of [1, 2]) {
    const result = await simulateGuests(seed);
    expect(describeViolation(result)).toBeUndefined();
    addCounts(own, result.own);
  }
  expect(own.read).toBeGreaterThan(0);
  expect(own.sent).toBeGreaterThan(0);
});

/** Opens one restriction behind the config's back. */
function open(guests) {
  const { ofInput } = Turn;
  vi.spyOn(Turn, "ofInput").mockImplementation((...values) => {
    const turn = ofInput.apply(Turn, values);
    return Object.assign(turn, { config: { ...turn.config, guests } });
  });
}

it.each([
  // The other's session is told of a post before it is sent.
  ["letting a guest message other chats", [IN_CHAT, IN_PROMPT], { messageOtherChats: true }],
  ["keeping guests' files in the workspace", [IN_PROMPT], { inboxInWorkspace: true }],
  ["letting a guest send from every inbox", [IN_CHAT], { sendFrom: ["."] }],
  ["showing what a tool threw", ["a guest never sees the details of a failure"], { showDetails: true }],
])("catches %s", { timeout: 120_000 }, async (_, rules, guests) => {
  open(guests);
  let violation;
  for (let seed = 1; seed <= 20 && !violation; seed++) ({ violation } = await simulateGuests(seed));
  expect(rules).toContain(violation?.rule);
});
