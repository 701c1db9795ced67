import { once } from "node:events";
import { z } from "zod";
import type { ChannelDefinition, SendRequest } from "../contract.ts";

/**
 * The operator's own chat. Its clients read the transcript, so a reply counts as delivered whether or not one is
 * connected. The target is the session's key.
 */
export function webchat(deliver: (request: SendRequest) => void): ChannelDefinition {
  return {
    id: "webchat",
    traits: {
      parsesMarkdown: false,
      textLimit: { default: Infinity, max: Infinity },
      buttons: { most: Infinity, labelLength: Infinity },
    },
    settings: z.object({}),
    open: async () => ({
      listensAnywhere: true,
      async listen(link) {
        link.ready();
        await once(link.signal, "abort");
      },
      async send(request) {
        deliver(request);
        return {};
      },
    }),
  };
}
