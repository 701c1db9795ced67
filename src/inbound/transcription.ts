import { awaitsTranscript, filesOf } from "../../machines/message.ts";
import { withSender } from "../../storage/agent/messages.ts";
import { servicesOf } from "../agent/speech/services.ts";
import { Transcriber, type TranscriberPorts, type Transcript } from "../agent/speech/transcriber.ts";
import type { Setups } from "../agent/setups.ts";
import { Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/writes.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { acknowledge } from "./acknowledge.ts";
import { findMention } from "./mentions/find-mention.ts";
import { withFiles } from "./recordings.ts";

export interface TranscriptionPorts extends TranscriberPorts {
  stores: Stores;
  setups: Setups;
  writer: Writer<SessionPorts>;
}

/** Transcribes the messages that sessions ask it to. */
export class Transcription {
  readonly #closing = new AbortController();
  readonly #transcriber: Transcriber;

  constructor(private readonly ports: TranscriptionPorts) {
    this.#transcriber = new Transcriber(ports, this.#closing.signal);
  }

  begin(key: string, id: number): void {
    const { stores, setups, writer } = this.ports;
    const { agentId, messages } = stores.ofSession(key);
    const { message } = messages.contentOf(id);
    const { config, env } = setups.of(agentId, id);
    const { services } = servicesOf(config, env);
    const transcribeAll = async (): Promise<void> => {
      for (const file of filesOf(message).filter(({ transcript }) => transcript === "awaited")) {
        const transcript = await this.#transcriber.transcribe(message, file, services);
        if (this.#closing.signal.aborted) return;
        writer.submit(key, recordTranscript, { id, ref: file.ref, transcript });
      }
    };
    void transcribeAll();
  }

  close(): void {
    this.#closing.abort();
  }
}

/** Stores what one recording says. With its message's last, the message goes on, as a request if it names the agent. */
export function recordTranscript(
  scope: Scope,
  { id, ref, transcript }: { id: number; ref: string; transcript: Transcript },
  { setups }: SessionPorts,
): void {
  const stored = scope.messageState(id) && scope.contentOf(id);
  if (!stored?.prompt || !awaitsTranscript(stored.message)) return;
  const heard = withFiles(stored.message, (file) => (file.ref === ref ? { ...file, transcript } : file));
  const message = { ...heard, revised: heard.revised ?? ("transcribed" as const) };
  const { config, channels, owners } = setups.of(scope.agentId, id);
  const asSent = withSender({ ...stored, message });
  const team = broadcastGroupFor(config, message);
  const agentIds = team?.agents ?? [scope.agentId];
  const isNamed = !stored.prompt.mentioned && findMention(config, channels.traits(message.channel), asSent, agentIds);
  const asRequest = isNamed && {
    kind: "request" as const,
    mentioned: true,
    gate: undefined,
    claimedBy: owners.find((owner) => owner.claims(asSent))?.id,
  };
  scope.reviseMessage(stored, { message, prompt: { ...stored.prompt, ...asRequest } });
  if (isNamed) acknowledge(scope, Turn.inScope(setups, scope, id));
  if (!awaitsTranscript(message)) scope.send({ type: "transcribed", messageId: id });
}
