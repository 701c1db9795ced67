// An adapter that is connected to its peer, with no gateway around it.
import { expect } from "vitest";
import { UnansweredError } from "../../channels/contract.ts";
import { scratchDir } from "../support/scratch.ts";
import { failureOf, open, signal, soon, started } from "./account.ts";

export async function online(definition, startingPeer, settings = {}, options = {}) {
  const peer = await started(startingPeer);
  const account = await open(definition, { ...peer.settings, ...settings }, {}, { stateDir: scratchDir() });
  const gateway = await account.connect(options);
  return {
    ...account,
    peer,
    gateway,
    /** Waits for the next message that has not been taken yet. */
    next: () => soon(() => gateway.received.shift()),
    sendFile: (to, media) => account.send(to, "", { media }),
    typing: (to) => account.adapter.typing({ to, signal }),
    download: async (attachment) => Buffer.from(await account.adapter.download(attachment, signal)).toString(),
  };
}

/** How a send failed: `transient`, `permanent`, `auth`, or `uncertain` if it may have arrived. */
export async function outcomeOf(sending) {
  const error = await failureOf(sending);
  return error instanceof UnansweredError ? "uncertain" : error.failure;
}

export const textFile = (fields) => ({ kind: "document", mimeType: "text/plain", data: btoa("contents"), ...fields });

export const refusal = (failure, words) => ({ failure, message: expect.stringContaining(words) });
