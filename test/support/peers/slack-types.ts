// Pairs what passed between the adapter and the stand-in with the types that Slack publishes.

const types = (name) => `import("@slack/types").${name}`;
const webApi = (name) => `import("@slack/web-api").${name}`;

/** A message within a change has no `channel`, `channel_type` or `event_ts`, though its type asks for them. */
const INNER = `Partial<Omit<${types("GenericMessageEvent")}, "subtype">>`;
const withInner = (name, ...fields) =>
  `Omit<${types(name)}, ${fields.map((field) => `"${field}"`).join(" | ")}> & { ${fields.map((field) => `${field}: ${INNER}`).join("; ")} }`;

/** The Web API's type of a file has the `subtype` of a voice clip, and the events' type lacks it. */
const SHARE = types("FileShareMessageEvent");
const FILE = `NonNullable<${SHARE}["files"]>[number] & Pick<NonNullable<${webApi("FilesInfoResponse")}["file"]>, "subtype">`;

const EVENTS = {
  // JSON cannot hold its `subtype: undefined`.
  message: `Omit<${types("GenericMessageEvent")}, "subtype">`,
  app_mention: types("AppMentionEvent"),
  bot_message: types("BotMessageEvent"),
  file_share: `Omit<${SHARE}, "files"> & { files: (${FILE})[] }`,
  message_changed: withInner("MessageChangedEvent", "message", "previous_message"),
  message_deleted: withInner("MessageDeletedEvent", "previous_message"),
  reaction_added: types("ReactionAddedEvent"),
  reaction_removed: types("ReactionRemovedEvent"),
  block_actions: 'import("@slack/bolt").BlockButtonAction',
  command: 'import("@slack/bolt").SlashCommand',
};

/** A form has made strings of these. */
const NOT_STRINGS = new Set(["mrkdwn", "link_names", "inclusive", "limit", "length"]);

function argumentsOf(params) {
  const fields = Object.entries(params).map(([name, value]) => [
    name,
    NOT_STRINGS.has(name) ? JSON.parse(value) : value,
  ]);
  return Object.fromEntries(fields);
}

export function samplesOf(calls, payloads) {
  const ofCalls = calls.flatMap(({ method, params, answer }) => {
    const name = method.replace(/(?:^|\.)(\w)/g, (_, letter) => letter.toUpperCase());
    const request = { type: webApi(`${name}Arguments`), value: argumentsOf(params) };
    return answer ? [request, { type: webApi(`${name}Response`), value: answer }] : [request];
  });
  return [...ofCalls, ...payloads.map((value) => ({ type: EVENTS[value.subtype ?? value.type ?? "command"], value }))];
}
