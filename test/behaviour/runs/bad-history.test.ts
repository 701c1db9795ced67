import { describe, expect, it } from "vitest";
import { ModelError } from "../../../src/agent/models/model.ts";
import { image } from "../../src/agent/models/support.ts";
import { startGateway } from "../../support/harness.ts";
import { createScriptedModel, failing } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const wire = ({ messages }) => JSON.stringify(messages);

/** Makes a model refuse every request that holds `poison`. */
function refuse(model, poison, failure = "invalid", status) {
  const { script } = model;
  model.script = (request) =>
    wire(request).includes(poison)
      ? Promise.reject(new ModelError(failure, "the provider's words", undefined, status))
      : script(request);
}

function sendPhoto(h, text) {
  h.channel.files.set("photo", Buffer.from(image.data, "base64"));
  return h.dm(text, { attachments: [{ kind: "image", ref: "photo", mimeType: "image/png" }] });
}

describe("a history that the provider refuses", () => {
  it.each(["invalid", "context_overflow"])("loses its images after %s, and they stay out", async (failure) => {
    const h = await startGateway();
    refuse(h.model, image.data, failure);
    const photo = await sendPhoto(h, "look");
    await expect.poll(() => h.fate(photo)).toBe("answered");
    expect(h.channel.texts()).toEqual([expect.stringContaining("An image was left out")]);
    await h.restart();
    const before = h.model.requests.length;
    expect([h.fate(await h.dm("and now?")), h.model.requests.length - before]).toEqual(["answered", 1]);
  });

  it("keeps its tool calls as text, and no tool runs twice", async () => {
    const pay = createTool("pay");
    const h = await startGateway({}, { tools: [pay] });
    h.model.queue(calling("pay"));
    refuse(h.model, '"toolCall"');
    expect([h.fate(await h.dm("go")), pay.calls.length]).toEqual(["answered", 1]);
    expect(wire(h.model.requests.at(-1))).toMatch(/I used the tool.*pay is done/);
  });

  it.each(["invalid", "refusal"])("loses a message that brought %s, and nothing else", async (failure) => {
    const h = await startGateway();
    refuse(h.model, "poison", failure);
    for (const text of ["first", "poison", "third", "fourth"]) await h.dm(text);
    expect(h.fates()).toEqual(["answered", "failed", "answered", "answered"]);
    expect(h.channel.texts()).toEqual(["re: first", expect.stringContaining("another way"), "re: third", "re: fourth"]);
    expect(wire(h.model.requests.at(-1))).toMatch(/first.*third.*fourth/);
    expect(h.model.requests.filter((request) => wire(request).includes("poison"))).toHaveLength(2);
  });

  it("is given up only when the refusal repeats, and the person is told once", async () => {
    const h = await startGateway();
    await h.dm("poison");
    refuse(h.model, "poison");
    const second = await h.dm("second");
    for (const text of ["third", "fourth", "/compact", "fifth"]) await h.dm(text);
    expect(h.verdict(second)).toMatchObject({
      fate: "failed",
      reason: expect.stringContaining("the provider's words"),
    });
    expect(h.channel.texts().slice(1)).toEqual([
      expect.stringContaining("refused that request"),
      expect.stringContaining("going on without it"),
      "re: third",
      "re: fourth",
      expect.stringContaining("Compacted"),
      "re: fifth",
    ]);
    expect(wire(h.model.requests.at(-1))).toMatch(/Summary.*third/);
  });

  it("keeps a message that failed long ago for another reason", async () => {
    const h = await startGateway();
    refuse(h.model, "poison");
    h.model.queue(failing("billing"));
    for (const text of ["my flight is BA12", "got it?", "poison", "which flight?"]) await h.dm(text);
    expect(h.fates()).toEqual(["failed", "answered", "failed", "answered"]);
    expect(wire(h.model.requests.at(-1))).toContain("BA12");
  });

  it("is given up though the fallback is broken", async () => {
    const models = ["a", "b"].map((id) => createScriptedModel({ id }));
    const h = await startGateway({}, { models });
    await h.dm("poison");
    refuse(models[0], "poison");
    models[1].script = failing("auth");
    for (const text of ["second", "third"]) await h.dm(text);
    expect(h.fates()).toEqual(["answered", "failed", "answered"]);
  });

  it.each([
    [500, "answered"],
    [502, "failed"],
  ])("with the status %i leaves the next message %s", async (status, fate) => {
    const h = await startGateway();
    refuse(h.model, "poison", "transient", status);
    for (const text of ["poison", "second"]) {
      await h.dm(text);
      await h.advance(3_600_000);
    }
    expect(h.fates()).toEqual(["failed", fate]);
  });

  it("goes whole to a fallback before it is given up", async () => {
    const models = ["a", "b"].map((id) => createScriptedModel({ id }));
    const h = await startGateway({}, { models });
    await h.dm("poison");
    refuse(models[0], "poison");
    expect(h.fate(await h.dm("second"))).toBe("answered");
    expect(wire(models[1].requests[0])).toContain("poison");
  });
});

it("a message that is too long by itself is told so, and the next one works", async () => {
  const h = await startGateway();
  h.model.script = (request) =>
    wire(request).length > 3000 ? Promise.reject(new ModelError("context_overflow", "too long")) : "ok";
  for (const text of ["first", "long ".repeat(1000), "third"]) await h.dm(text);
  expect(h.channel.texts()).toEqual(["ok", expect.stringContaining("smaller parts"), "ok"]);
});
