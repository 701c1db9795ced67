import { expect, it } from "vitest";
import { withShownImages } from "../../../src/agent/prompt/images.ts";

const KB = 1000;
const NOW = 1000;
const range = (count) => Array.from({ length: count }, (_, index) => index);
const file = (name, bytes) => ({ data: `${name} `.padEnd((bytes * 4) / 3, "A") });
const image = (name, bytes) => ({ type: "image", mimeType: "image/png", ...file(name, bytes) });
const large = (name) => ({ ...image(name, 2700 * KB), smallCopy: file(`small-${name}`, 180 * KB) });
const REPLY = { role: "assistant", content: [] };

const said = (turn, ...content) => [{ role: "user", content }, REPLY].map((entry) => ({ turn, entry }));
const returned = (...content) => [{ role: "toolResult", content }, REPLY].map((entry) => ({ turn: NOW, entry }));
const chatter = (turns) => range(turns).flatMap((index) => said(500 + index));

const partsIn = (entries, model = {}, onUnreadable = expect.unreachable) =>
  withShownImages(entries, { turn: NOW, model, onUnreadable }).flatMap(({ entry }) => entry.content);
const shown = (...entries) => partsIn(entries.flat()).flatMap(({ data }) => data?.slice(0, data.indexOf(" ")) ?? []);

it("shows this turn's image whole, the newest earlier ones small, and a note for each other", () => {
  const entries = [...range(6).flatMap((turn) => said(turn, large(turn))), ...said(NOW, large("now"))];
  expect(shown(entries)).toEqual(["small-4", "small-5", "now"]);
  expect(partsIn(entries)[0].text).toContain("only the newest images fit");
});

it("shows an album for three more turns, and then the end of it", () => {
  const album = said(1, ...range(10).map(large));
  expect([0, 2, 3, 50].map((turns) => shown(album, chatter(turns), said(NOW)).length)).toEqual([10, 10, 2, 2]);
});

it("shows a large image that has no small copy for three more turns, and never at the cost of others", () => {
  const earlier = [said(1, image("icon", 3 * KB)), said(2, image("imported", 3000 * KB))].flat();
  expect(shown(earlier, chatter(2), said(NOW))).toEqual(["icon", "imported"]);
  expect(shown(earlier, chatter(3), said(NOW))).toEqual(["icon"]);
});

it("bounds the number of tiny images", () => {
  const icons = range(300).map((name) => image(name, 30));
  expect([shown(said(NOW, ...icons)).length, shown(said(1, ...icons), said(NOW)).length]).toEqual([120, 20]);
});

it("shows the newest image even if it is past the bound", () => {
  expect(shown(returned(large("before"), image("huge", 15_000 * KB)))).toEqual(["small-before", "huge"]);
});

it("changes the start of a long run's prompt only now and then", () => {
  const steps = range(9).map((name) => returned(large(name)));
  const whole = (count) => shown(...steps.slice(0, count)).filter((name) => !name.startsWith("small"));
  expect([4, 5, 6, 7, 8, 9].map((count) => whole(count).join(""))).toEqual(["0123", "34", "345", "3456", "67", "678"]);
});

it("gives no room to images that the model would not be shown, and does not read them", () => {
  const unread = Object.defineProperty({ type: "image" }, "data", { get: () => expect.unreachable() });
  const entries = [...said(NOW, large("photo")), ...range(200).flatMap(() => returned(unread))];
  const [first, ...rest] = partsIn(entries, { takesImagesIn: ({ role }) => role === "user" });
  expect([first.data.slice(0, 5), rest.every((part) => part === unread)]).toEqual(["photo", true]);
});
