import { awaitsTranscript, filesOf, type InboundMessage } from "../../machines/message.ts";
import { type MessageContent, type Prompt, withSender } from "../../storage/agent/messages.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { servicesOf } from "../agent/speech/services.ts";
import { Transcriber, type TranscriberPorts, type Transcript } from "../agent/speech/transcriber.ts";
import { isWaiting } from "../agent/revisions.ts";
import type { Setup, Setups } from "../agent/setups.ts";
import { Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeTo } from "../routing/route.ts";
import { acknowledge } from "./acknowledge.ts";
import { noteInteraction } from "./interaction.ts";
import { findMention } from "./mentions/find-mention.ts";
import { withQuoted } from "./quoted.ts";
import { withFiles } from "./recordings.ts";

type Revision = Pick<MessageContent, "message" | "prompt">;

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
        // It may have been stopped while its last recording was transcribed.
        if (unlessDamaged(() => messages.stateOf(id))?.fate === "stopped") return;
        const transcript = await this.#transcriber.transcribe(message, file, services);
        if (this.#closing.signal.aborted) return;
        writer.submit(key, recordTranscript, { id, ref: file.ref, transcript });
      }
    };
    void transcribeAll();
  }

  forgetRecent(): void {
    this.#transcriber.forgetRecent();
  }

  close(): void {
    this.#closing.abort();
  }
}

/** A spoken name makes a request of it, as a written one would have when it was admitted. */
function asRequest(scope: Scope, setup: Setup, heard: InboundMessage, prompt: Prompt): Revision | undefined {
  const { config, channels, owners } = setup;
  const traits = channels.traits(heard.channel);
  const team = broadcastGroupFor(config, heard);
  const agentIds = team && !team.mentionGating ? team.agents : [scope.agentId];
  if (prompt.mentioned || !findMention(config, traits, heard, agentIds)) return undefined;
  noteInteraction(scope, setup, heard, routeTo(config, traits, heard, scope.agentId), false);
  const claimedBy = owners.find((owner) => owner.claims(heard))?.id;
  const message = prompt.kind === "unaddressed" ? withQuoted(scope, config, traits, heard) : heard;
  return { message, prompt: { ...prompt, kind: "request", mentioned: true, gate: undefined, claimedBy } };
}

/** Stores what one recording says. With its message's last, the message goes on. */
export function recordTranscript(
  scope: Scope,
  { id, ref, transcript }: { id: number; ref: string; transcript: Transcript },
  { setups }: SessionPorts,
): void {
  const state = scope.messageState(id);
  const stored = state && scope.contentOf(id);
  if (!stored?.prompt || !isWaiting(state)) return;
  const heard = withFiles(withSender(stored), (file) => (file.ref === ref ? { ...file, transcript } : file));
  const message = { ...heard, revised: heard.revised ?? ("transcribed" as const) };
  const request = asRequest(scope, setups.of(scope.agentId, id), message, stored.prompt);
  scope.reviseMessage(stored, request ?? { message });
  if (request) acknowledge(scope, Turn.inScope(setups, scope, id));
  if (!awaitsTranscript(message)) scope.send({ type: "transcribed", messageId: id });
}
