import { expect, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { startWhatsApp } from "../../support/peers/whatsapp.ts";
import { online } from "../online.ts";

const OSLO = { degreesLatitude: 59.9, degreesLongitude: 10.7 };
const card = (displayName) => ({ displayName, vcard: "BEGIN:VCARD\nitem1.TEL;waid=1:+1 555\nEND:VCARD" });
const poll = { name: "When?", options: [{ optionName: "Now" }, { optionName: "Later" }] };

const DESCRIBED = [
  [{ locationMessage: { name: "Oslo", ...OSLO } }, "[Location: Oslo; 59.9, 10.7]"],
  [{ liveLocationMessage: { ...OSLO, caption: "on my way" } }, "[Live location: 59.9, 10.7]\non my way"],
  [{ contactsArrayMessage: { contacts: [card("A"), card("B")] } }, "[Contact: A; +1 555]\n[Contact: B; +1 555]"],
  [{ pollCreationMessageV4: { message: { pollCreationMessage: poll } } }, "[Poll: When?; Now; Later]"],
  [{ pollCreationMessageV5: poll }, "[Poll: When?; Now; Later]"],
  [
    { eventMessage: { name: "Party", startTime: 1_700_000_000, location: { name: "Home" } } },
    "[Event: Party; 2023-11-14T22:13:20.000Z; Home]",
  ],
  [{ stickerPackMessage: { name: "Cats" } }, "[Sticker pack: Cats]"],
  [{ groupInviteMessage: { groupName: "Hall", caption: "join" } }, "[Invitation to a group: Hall]\njoin"],
  [{ interactiveMessage: { body: { text: "Your parcel" } } }, "[Business message: Your parcel]"],
  [{ groupMentionedMessage: { message: { conversation: "wrapped" } } }, "wrapped"],
];

test("what is not typed is described", async () => {
  const { peer, gateway } = await online(whatsapp, startWhatsApp());
  for (const [message] of DESCRIBED) peer.write(message);
  await expect.poll(gateway.bodies).toEqual(DESCRIBED.map(([, body]) => body));
});

test("a sticker comes with its picture unless it is an animation, and a voice message with its bare type", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const sticker = await peer.upload("sticker", "pixels", "image/webp");
  peer.write({ stickerMessage: { ...sticker, accessibilityLabel: "a cat" } });
  peer.write({ lottieStickerMessage: { message: { stickerMessage: { ...sticker, isLottie: true } } } });
  peer.write({ audioMessage: { ...(await peer.upload("audio", "sound", "audio/ogg; codecs=opus")), ptt: true } });
  const all = [await next(), await next(), await next()];
  expect(all.map(({ Body, attachments }) => [Body, attachments?.[0].mimeType])).toEqual([
    ["[Sticker: a cat]", "image/webp"],
    ["[Sticker]", undefined],
    ["", "audio/ogg"],
  ]);
});

test("a pin is refused with a reason, and a photo that may be seen once is described", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  peer.write({ pinInChatMessage: { key: { id: "M" }, type: 1 } });
  expect((await next()).refusal).toContain("pinInChatMessage");
  const content = [{ tag: "unavailable", attrs: { type: "view_once" } }];
  peer.deliver({
    ...peer.last,
    attrs: { ...peer.last.attrs, id: "ONCE" },
    content,
  });
  expect(await next()).toMatchObject({ id: "ONCE", Body: "[View once, not shown]" });
});
