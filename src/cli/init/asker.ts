import * as prompts from "@clack/prompts";
import { UsageError, UserError } from "../../errors.ts";

export interface Question {
  message: string;
  /** The flag that answers it, for when nobody can be asked. */
  flag: string;
  initial?: string;
  isOptional?: boolean;
  /** Says what is wrong with an answer. */
  check?: (answer: string) => string | undefined;
}

/** Where the answers come from that no flag gave. An empty answer is none. */
export interface Asker {
  choose(question: Question, choices: Record<string, string>): Promise<string>;
  text(question: Question): Promise<string>;
  secret(message: string): Promise<string>;
  confirm(message: string): Promise<boolean>;
  tell(text: string): void;
}

async function answered<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt;
  if (typeof answer === "symbol") throw new UserError("Cancelled. Nothing was written.");
  return answer as Exclude<T, symbol>;
}

export const person: Asker = {
  choose: ({ message, initial }, choices) => {
    const options = Object.entries(choices).map(([value, label]) => ({ value, label }));
    return answered(prompts.select({ message, options, initialValue: initial }));
  },
  async text({ message, initial = "", isOptional, check }) {
    const orInitial = (typed = ""): string => typed.trim() || initial;
    const ifEmpty = isOptional ? undefined : "This needs an answer.";
    const validate = (typed?: string): string | undefined => (orInitial(typed) ? check?.(orInitial(typed)) : ifEmpty);
    return orInitial(await answered(prompts.text({ message, placeholder: initial, defaultValue: initial, validate })));
  },
  secret: async (message) => (await answered(prompts.password({ message }))).trim(),
  confirm: (message) => answered(prompts.confirm({ message, initialValue: false })),
  tell: (text) => prompts.log.info(text),
};

function unasked({ message, flag, initial, isOptional }: Question): Promise<string> {
  if (initial !== undefined || isOptional) return Promise.resolve(initial ?? "");
  return Promise.reject(new UsageError(`Give ${flag}, or run this on a terminal to be asked: "${message}"`));
}

export function nobody(tell: (text: string) => void): Asker {
  return {
    choose: unasked,
    text: unasked,
    secret: () => Promise.resolve(""),
    confirm: () => Promise.resolve(false),
    tell,
  };
}
