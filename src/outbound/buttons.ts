import { randomBytes } from "node:crypto";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Button } from "../../machines/chunk.ts";

// A button's value is `<set>.<position>.<agent>`, so that a press needs no stored row to be understood.

const VALUE = /^([\w-]{12})\.\d+\.(.*)$/;
/** With the rest, a value stays within Telegram's 64 bytes. */
const AGENT_LENGTH = 40;

export function fitsButtons({ buttons }: ChannelTraits, labels: readonly string[]): boolean {
  return (
    buttons !== undefined &&
    labels.length <= buttons.most &&
    labels.every(({ length }) => length <= buttons.labelLength)
  );
}

export function buttonsOf(agentId: string, labels: readonly string[]): Button[] {
  const set = randomBytes(9).toString("base64url");
  return labels.map((label, index) => ({ label, value: `${set}.${index}.${agentId.slice(0, AGENT_LENGTH)}` }));
}

export const isGatewayButton = (value: string): boolean => VALUE.test(value);

export function isButtonOf(agentId: string, value = ""): boolean {
  return VALUE.exec(value)?.[2] === agentId.slice(0, AGENT_LENGTH);
}

/** Which of its message's buttons has this value, counted from 0. */
export function positionOf(value = ""): number {
  return Number(value.split(".")[1]);
}

/** The ID under which the first press of any of a message's buttons is stored. */
export function pressId({ messageId, value = "" }: { messageId: string; value?: string }): string {
  return `press:${VALUE.exec(value)?.[1] ?? messageId}`;
}

const ANSWER = /^(approve|deny):([a-z\d]+)$/;

/** Yes and no, for an approver. The model cannot make these, since it chooses only labels. */
export const answerButtons = (code: string, yes: string, no: string): Button[] => [
  { label: yes, value: `approve:${code}` },
  { label: no, value: `deny:${code}` },
];

/** The chat command that a press of one of those stands for. */
export function commandOfButton(value = ""): string | undefined {
  return ANSWER.test(value) ? value.replace(ANSWER, "/$1 $2") : undefined;
}
