import type { ChannelAdapter, ChannelDefinition, Link } from "../../channels/contract.ts";
import type { ChannelFailure } from "../../machines/failure.ts";
import type { InboundEvent } from "../../machines/message.ts";
import { asChannelError } from "../connections/connection.ts";

export interface SendAttempt {
  at: number;
  failure?: ChannelFailure;
}

/** Watches what passes between an adapter and the gateway, and can stop a message short of the disk. */
export class Wiretap {
  readonly sends: SendAttempt[] = [];
  /** All that the adapter has handed over. */
  readonly events: InboundEvent[] = [];
  /** The one that was opened last. */
  adapter: ChannelAdapter | undefined;
  /** How many connections have become ready. */
  connections = 0;
  /** While it is set, `receive` stores nothing and never settles, as in a process that is about to die. */
  isHolding = false;
  held = 0;

  around(definition: ChannelDefinition): ChannelDefinition {
    return { ...definition, open: async (account) => this.#tapped(await definition.open(account)) };
  }

  #tapped(adapter: ChannelAdapter): ChannelAdapter {
    this.adapter = adapter;
    return {
      listen: (link) => adapter.listen(this.#link(link)),
      send: async (request) => {
        const attempt: SendAttempt = { at: Date.now() };
        this.sends.push(attempt);
        try {
          return await adapter.send(request);
        } catch (error) {
          attempt.failure = asChannelError(error).failure;
          throw error;
        }
      },
      edit: adapter.edit?.bind(adapter),
      delete: adapter.delete?.bind(adapter),
      typing: adapter.typing?.bind(adapter),
      stopTyping: adapter.stopTyping?.bind(adapter),
      react: adapter.react?.bind(adapter),
      markRead: adapter.markRead?.bind(adapter),
      removeButtons: adapter.removeButtons?.bind(adapter),
      locate: adapter.locate?.bind(adapter),
      placeholder: adapter.placeholder,
      download: adapter.download?.bind(adapter),
      get stallMs() {
        return adapter.stallMs;
      },
    };
  }

  #link(link: Link): Link {
    return {
      ...link,
      ready: () => {
        this.connections++;
        link.ready();
      },
      receive: (messages) => {
        this.events.push(...messages);
        if (!this.isHolding || messages.length === 0) return link.receive(messages);
        this.held++;
        return new Promise(() => {});
      },
    };
  }
}
