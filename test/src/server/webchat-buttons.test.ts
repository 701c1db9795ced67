import { expect, it, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { ChatClient } from "../../../visualizations/chat/client.ts";
import { startGateway } from "../../support/harness.ts";
import { heard } from "../../support/scripted-model.ts";
import { SECRET, servePort } from "../../support/server.ts";
import { sending } from "../../support/tools.ts";

const DRINKS = sending("Which?", { buttons: ["Tea", "Coffee"] });
const offersIn = async (client) => (await client.call("chat.history")).entries.filter(({ buttons }) => buttons);

async function start(replies = [DRINKS]) {
  const h = await startGateway();
  const port = await servePort(h.gateway);
  const client = await port.connect();
  h.model.queue(...replies, "NO_REPLY");
  await client.call("chat.send", { message: "offer" });
  await h.settle();
  const offers = await offersIn(client);
  return { h, port, client, offers, entryId: offers[0]?.id };
}

it("buttons come with their entry, and as a list for a client that reads only replies", async () => {
  const { client, offers } = await start();
  expect(offers.map(({ buttons }) => buttons)).toEqual([{ text: "Which?", labels: ["Tea", "Coffee"] }]);
  expect(client.events("chat.entry").map(({ entry }) => entry)).toContainEqual(offers[0]);
  expect(client.events("chat.reply").map(({ text }) => text)).toEqual(["Which?\n\n1. Tea\n2. Coffee"]);
});

it("of two presses at once only one reaches the model, and both clients learn which", async () => {
  const { h, port, client, entryId } = await start();
  const other = await port.connect();
  await other.call("chat.history");
  const results = await Promise.all([client, other].map((one, index) => one.call("chat.press", { entryId, index })));
  await h.settle();
  const first = results.find(({ duplicate }) => !duplicate);
  expect(results).toContainEqual({ ...first, duplicate: true });
  expect(heard(h.model).filter((text) => text.includes("<pressed the button>"))).toHaveLength(1);
  for (const one of [client, other]) {
    expect((await offersIn(one))[0].buttons.pressed).toBe(first.index);
    expect(one.events("chat.pressed")).toEqual([{ sessionKey: first.sessionKey, entryId, index: first.index }]);
  }
});

it("buttons work after a restart, and stay used after another", async () => {
  const { h, entryId } = await start();
  const press = async (index) => {
    await h.restart();
    const result = await (await (await servePort(h.gateway)).connect()).call("chat.press", { entryId, index });
    await h.settle();
    return result;
  };
  expect(await press(1)).toMatchObject({ index: 1, duplicate: false });
  expect(await press(0)).toMatchObject({ index: 1, duplicate: true });
  expect(heard(h.model).at(-1)).toContain("<pressed the button> Coffee");
});

it("a press reads as its label, and words that only look like one stay as typed", async () => {
  const { h, client, entryId } = await start();
  await client.call("chat.press", { entryId, index: 1 });
  await h.settle();
  await client.call("chat.send", { message: "<pressed the button> Tea" });
  await h.settle();
  const { entries } = await client.call("chat.history");
  const texts = entries.flatMap(({ said = [] }) => said.map(({ text }) => text));
  expect(texts).toEqual(["offer", "Coffee", "<pressed the button> Tea"]);
});

it("each call has its own buttons, even if the model gives all calls one ID", async () => {
  const withId = ({ calls: [call] }) => ({ calls: [{ ...call, id: "same" }] });
  const calls = [DRINKS, sending("Wait"), sending("Size?", { buttons: ["Small"] })];
  const { client, offers, entryId } = await start(calls.map(withId));
  expect(offers.map(({ buttons }) => buttons.labels)).toEqual([["Tea", "Coffee"], ["Small"]]);
  await client.call("chat.press", { entryId, index: 0 });
  expect((await offersIn(client)).map(({ buttons }) => buttons.pressed)).toEqual([0, undefined]);
});

it("refuses a button that this session was not offered", async () => {
  const { h, client, entryId } = await start();
  await h.inRoom("hello", { mention: true });
  const [{ sessionKey }] = h.gateway.stores.agent("main").messages.newest({ text: "hello" }, 1);
  for (const wrong of [{ sessionKey }, { index: 2 }, { index: -1 }, { entryId: entryId - 1 }, { entryId: 1e9 }])
    expect(await client.call("chat.press", { entryId, index: 0, ...wrong })).toMatchObject({
      error: { code: "invalid" },
    });
  expect((await offersIn(client))[0].buttons.pressed).toBeUndefined();
});

it("a client that was away learns of a press when it is back", async () => {
  const { port, client, entryId } = await start();
  const frames = [];
  let socket;
  const connect = () => (socket = new WebSocket(`${port.url}/ws`, { headers: { authorization: `Bearer ${SECRET}` } }));
  const listener = { event: (frame) => frames.push(frame), attached() {}, disconnected() {}, failed() {} };
  const away = new ChatClient(connect, {}, listener);
  onTestFinished(() => away.close());
  await expect.poll(() => frames.at(-1)?.event).toBe("chat.state");
  socket.terminate();
  await client.call("chat.press", { entryId, index: 1 });
  await expect
    .poll(() => frames.find(({ event }) => event === "chat.pressed")?.payload, { timeout: 10_000 })
    .toMatchObject({ entryId, index: 1 });
});
