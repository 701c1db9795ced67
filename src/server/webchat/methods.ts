import { z } from "zod";
import { agentText } from "../../../machines/message.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { ChatMethods } from "../../../visualizations/chat/protocol.ts";
import { agentIds, agentName, defaultAgentId } from "../../config/agents.ts";
import { UserError } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { abort } from "../../inbound/session-control.ts";
import { mainSessionKey } from "../../routing/session-key.ts";
import { firstPress, fromOperator, pressOf } from "./buttons.ts";
import { sessionChoice, withSession } from "./choice.ts";
import { statusOf, toChatEntry } from "./view.ts";

const rowId = z.int().min(0).optional();
const historyParams = sessionChoice.extend({
  after: rowId,
  before: rowId,
  limit: z.int().min(1).max(500).default(100),
});
const sendParams = sessionChoice.extend({
  message: z.string().refine((text) => text.trim() !== "", "the message is empty"),
  idempotencyKey: z.string().min(1).max(200).optional(),
});
const pressParams = sessionChoice.extend({ entryId: z.int().min(0), index: z.int().min(0) });
const textParams = sessionChoice.extend({ runId: z.int().min(0) });
const abortParams = sessionChoice.extend({ runId: rowId });

type Subscribe = (sessionKey: string) => void;
type Result<Name extends keyof ChatMethods> = ChatMethods[Name]["result"];

/** What a WebChat client can ask for. */
export class ChatMethodTable {
  constructor(
    private readonly gateway: Gateway,
    private readonly usesDemo: (agentId: string) => boolean,
  ) {}

  /** `chat.history` answers at once, so that no entry can fall between the answer and the subscription. */
  call(method: string, params: unknown, subscribe: Subscribe): object | Promise<object> {
    switch (method) {
      case "ping":
        return {};
      case "agents.list":
        return this.agents();
      case "chat.history": {
        const page = historyParams.parse(params);
        return withSession(this.gateway, page, (store, key) => this.#history(store, key, page, subscribe));
      }
      case "chat.send": {
        const sent = sendParams.parse(params);
        return withSession(this.gateway, sent, (_, key) => this.#send(key, sent, subscribe));
      }
      case "chat.press": {
        const press = pressParams.parse(params);
        return withSession(this.gateway, press, (store, key) => this.#press(store, key, press, subscribe));
      }
      case "chat.text": {
        const { runId, ...choice } = textParams.parse(params);
        return withSession(this.gateway, choice, (store, key) => this.#text(store, key, runId));
      }
      case "chat.abort": {
        const { runId, ...choice } = abortParams.parse(params);
        return withSession(this.gateway, choice, (_, key) => this.#abort(key, runId));
      }
      default:
        throw new UserError(
          `There is no method "${method}". Use chat.history, chat.send, chat.press, chat.text, chat.abort, agents.list or ping.`,
        );
    }
  }

  agents(): Result<"agents.list"> {
    const config = this.gateway.config;
    const agents = agentIds(config).map((id) => ({
      id,
      name: agentName(config, id),
      default: id === defaultAgentId(config),
      demo: this.usesDemo(id),
      sessionKey: mainSessionKey(config, id),
    }));
    return { agents };
  }

  #history(
    store: AgentStore,
    key: string,
    params: z.output<typeof historyParams>,
    subscribe: Subscribe,
  ): Result<"chat.history"> {
    const { after, before, limit } = params;
    const found =
      after === undefined
        ? store.transcript.latest(key, limit + 1, before)
        : store.transcript.from(key, after + 1, limit + 1);
    const more = found.length > limit;
    const page = after === undefined ? found.slice(-limit) : found.slice(0, limit);
    const reachesEnd = after === undefined ? before === undefined : !more;
    if (reachesEnd) subscribe(key);
    const entries = page.map((entry) => toChatEntry(store, key, entry));
    return { sessionKey: key, entries, more, ...statusOf(store, key) };
  }

  async #send(key: string, params: z.output<typeof sendParams>, subscribe: Subscribe): Promise<Result<"chat.send">> {
    subscribe(key);
    const message = { ...fromOperator(key), id: params.idempotencyKey, Body: params.message };
    const { id, duplicate } = await this.gateway.intake.receiveInto(key, message);
    return { sessionKey: key, runId: id, duplicate };
  }

  async #press(
    store: AgentStore,
    key: string,
    { entryId, index }: z.output<typeof pressParams>,
    subscribe: Subscribe,
  ): Promise<Result<"chat.press">> {
    const message = pressOf(store, key, entryId, index);
    subscribe(key);
    const { intake, host } = this.gateway;
    const { id } = await intake.receiveInto(key, message);
    const first = await host.reader.read([key], () => message.about && firstPress(store, key, message.about));
    if (!first) throw new UserError(`The press was not taken: ${store.messages.stateOf(id)?.timeline.at(-1)?.reason}`);
    return { sessionKey: key, ...first, duplicate: first.runId !== id };
  }

  #text(store: AgentStore, key: string, runId: number): Result<"chat.text"> {
    const stored = store.messages.find(runId);
    if (stored?.sessionKey !== key) throw new UserError("That message is not in this session, or is no longer kept.");
    return { sessionKey: key, text: String(agentText(stored.message)) };
  }

  async #abort(key: string, runId: number | undefined): Promise<Result<"chat.abort">> {
    await this.gateway.host.writer.request(key, abort, { messageId: runId });
    return { sessionKey: key };
  }
}
