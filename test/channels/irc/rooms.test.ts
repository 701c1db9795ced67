import { expect, onTestFinished, test, vi } from "vitest";
import { irc } from "../../../channels/irc/definition.ts";
import { ANA, startIrc } from "../../support/peers/irc.ts";
import { failureOf } from "../account.ts";
import { online, outcomeOf } from "../online.ts";

const MINUTE = 60_000;

/** The bot in `#team`, on a clock that only the test moves. */
async function inRoom() {
  const { peer, gateway, send } = await online(irc, startIrc(), { channels: ["#team"] });
  /** Two round trips: what the server said has been read, and what the bot did about it has been answered. */
  async function settle() {
    for (const _ of [1, 2]) await send("ana", "still here");
  }
  await settle();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());

  const joins = () => peer.lines.filter((line) => line.startsWith("JOIN")).length;
  const hear = (line) => (peer.write(line), settle());
  return {
    peer,
    gateway,
    send,
    joins,
    hear,
    kick: () => hear(`:${ANA} KICK #Team BOT :Too chatty`),
    warning: () => gateway.warnings.get("#team"),
    async joinsAnHourLater() {
      vi.advanceTimersByTime(60 * MINUTE);
      await settle();
      return joins();
    },
    /** Lets the next attempt be made, and returns the wait for it in seconds. */
    async nextAttempt() {
      const [before, start] = [joins(), Date.now()];
      // The library's own timer, for its PING, may come first.
      while (joins() === before && Date.now() - start < 20 * MINUTE) {
        vi.advanceTimersToNextTimer();
        await settle();
      }
      expect(joins()).toBe(before + 1);
      return (Date.now() - start) / 1000;
    },
  };
}

test("a kick is warned of until the bot is back", async () => {
  const { kick, warning, nextAttempt, joinsAnHourLater } = await inRoom();
  expect(warning()).toBeUndefined();
  await kick();
  expect(warning()).toBe('Kicked out of #team by ana ("Too chatty"). The bot keeps trying to join');
  expect([await nextAttempt(), warning(), await joinsAnHourLater()]).toEqual([5, undefined, 2]);
});

test("the wait doubles with each kick, and starts over after a long stay", async () => {
  const { kick, nextAttempt } = await inRoom();
  const waits = [];
  for (const stay of [0, MINUTE, MINUTE, 16 * MINUTE]) {
    vi.advanceTimersByTime(stay);
    await kick();
    waits.push(await nextAttempt());
  }
  expect(waits).toEqual([5, 10, 20, 5]);
});

test("a ban is tried against at most every 15 minutes, until it is lifted", async () => {
  const { peer, kick, warning, nextAttempt } = await inRoom();
  peer.closedRooms["#team"] = 474;
  await kick();
  const waits = [];
  while (waits.length < 10) waits.push(await nextAttempt());
  expect(waits).toEqual([5, 10, 20, 40, 80, 160, 320, 640, 900, 900]);
  expect(warning()).toMatch(/^Could not join #team \(474.*lift the ban/);
  peer.closedRooms = {};
  await nextAttempt();
  expect(warning()).toBeUndefined();
});

test("an invitation ends the wait after a refusal, but not that after a kick, and opens no other room", async () => {
  const { peer, kick, hear, joins, warning, nextAttempt, joinsAnHourLater } = await inRoom();
  peer.closedRooms["#team"] = 473;
  await kick();
  await hear(`:${ANA} INVITE bot #team`);
  await hear(`:${ANA} INVITE bot #other`);
  expect(joins()).toBe(1);
  await nextAttempt();
  peer.closedRooms = {};
  await hear(`:${ANA} INVITE bot #team`);
  expect([joins(), warning(), await joinsAnHourLater()]).toEqual([3, undefined, 3]);
});

test("a removal by the server counts as a kick, and what happens to others does not", async () => {
  const { hear, warning, nextAttempt } = await inRoom();
  await hear(`:${ANA} KICK #team raj`);
  await hear(`:${ANA} PART #team`);
  expect(warning()).toBeUndefined();
  await hear(":bot!u@h PART #team");
  await hear(`:${ANA} JOIN #team`);
  expect([warning(), await nextAttempt()]).toEqual([expect.stringContaining("by the server"), 5]);
});

test("a line that the room refuses is tried again after a kick, and not once the way back is barred", async () => {
  const { peer, kick, send, nextAttempt } = await inRoom();
  const refused = () => (peer.refusals.push(404), outcomeOf(send("#team", "hello")));
  peer.closedRooms["#team"] = 474;
  await kick();
  expect(await refused()).toBe("transient");
  await nextAttempt();
  expect(await refused()).toBe("permanent");
});

test("no attempt outlasts the connection", async () => {
  const { gateway, kick } = await inRoom();
  await kick();
  expect(vi.getTimerCount()).toBeGreaterThan(0);
  await failureOf(gateway.stop());
  await expect.poll(() => vi.getTimerCount(), { timeout: 3000 }).toBe(0);
});
