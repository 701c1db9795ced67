// Reduces a request to the model to what has to be the same from both gateways. Each frames a message in its own way.
import { textOf } from "../support/fake-model.ts";

const isSystem = ({ role }) => role === "system" || role === "developer";

export const instructionsOf = ({ messages }) => messages.filter(isSystem).map(textOf).join("\n");

/** The messages up to the model's last one. */
const historyOf = ({ messages }) =>
  messages.slice(0, messages.findLastIndex(({ role }) => role === "assistant") + 1).filter((one) => !isSystem(one));

const markersIn = (message) => textOf(message).match(/\b(?:said|summary)-\w+/g) ?? [];

/** People's messages are reduced to their markers. The model's words, its calls and their results are whole. */
export function turnsOf(body) {
  const history = historyOf(body);
  const resultOf = (id) => textOf(history.find((message) => message.tool_call_id === id) ?? {});
  return history.flatMap((message) => {
    if (message.role === "user") return markersIn(message).map((user) => ({ user }));
    if (message.role === "tool") return [];
    const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
      call: name,
      args: JSON.parse(args),
      result: resultOf(id),
    }));
    return textOf(message) === "" ? calls : [{ assistant: textOf(message) }, ...calls];
  });
}

/** For each person's message, its marker and the last of `names` that stands before that. */
export const speakersOf = (body, names) =>
  historyOf(body)
    .filter(({ role }) => role === "user")
    .flatMap((message) =>
      markersIn(message).map((marker) => {
        const before = textOf(message).split(marker)[0];
        return `${before.match(new RegExp(names.join("|"), "g"))?.at(-1)}: ${marker}`;
      }),
    );

export const imagesOf = (body) =>
  historyOf(body).flatMap(({ content }) => (Array.isArray(content) ? content.filter((part) => part.image_url) : []));
