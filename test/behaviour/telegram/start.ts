import { expect, onTestFinished } from "vitest";
import { telegram } from "../../../channels/telegram/definition.ts";
import { startTelegram } from "../../support/fake-telegram.ts";
import { OPEN, startGateway } from "../../support/harness.ts";

/** The gateway with the real adapter, against a fake Telegram. */
export async function start(settings = {}, config = {}) {
  const api = await startTelegram();
  onTestFinished(api.close);
  const block = { ...OPEN, botToken: api.token, apiRoot: api.url, streaming: { mode: "off" }, ...settings };
  const h = await startGateway(
    { channels: { telegram: block }, ...config },
    { channels: [{ id: "telegram", definition: telegram }] },
  );
  const until = (...fates) => expect.poll(h.fates, { interval: 5 }).toEqual(fates);
  const health = () => h.gateway.live.getSnapshot().context.channels["telegram/default"].state;
  await expect.poll(health).toBe("connected");
  return { h, api, block, until, health, texts: () => api.sent.map(({ text }) => text) };
}

const PIXEL = atob("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==");

/** A real picture, since the gateway goes by the bytes. Its name follows its end. */
export const picture = (name) => Buffer.from(PIXEL + name, "latin1");

/** The names of the pictures in a request to the model. */
export const imagesIn = ({ messages }) =>
  messages.at(-1).content.flatMap(({ type, data }) => (type === "image" ? atob(data).replace(PIXEL, "") : []));
