// What passed between a bot and the fake server, as samples of grammY's types for `typeErrors`.
const API = 'import("grammy/types").ApiMethods';
const MESSAGE = 'import("grammy/types").Message';
const NOT_TEXT = /^(?:chat_id|message_thread_id|reply_parameters|reply_markup|disable_content_type_detection)$/;

/** In a form everything is text, and an upload is a part of its own that a field names. */
function fromForm(params) {
  const fields = Object.entries(params).filter(([, value]) => typeof value === "string");
  return Object.fromEntries(fields.map(([name, value]) => [name, NOT_TEXT.test(name) ? JSON.parse(value) : value]));
}

/** grammY's type of a quoted message has a field that must be `undefined`, which JSON lacks, so it is checked alone. */
export function samplesOf(type, value) {
  const quoted = [];
  const json = JSON.stringify(value, (name, field) =>
    name === "reply_to_message" && field ? void quoted.push(field) : field,
  );
  return [{ type, value: JSON.parse(json) }, ...quoted.flatMap((message) => samplesOf(MESSAGE, message))];
}

export function trafficOf(calls) {
  return calls.flatMap(({ method, params, result }) => {
    const isForm = Object.values(params).some((value) => Buffer.isBuffer(value?.data));
    const request = { type: `Parameters<${API}["${method}"]>[0]`, value: isForm ? fromForm(params) : params };
    return [
      ...(Object.keys(params).length > 0 ? [request] : []),
      ...(result === undefined ? [] : samplesOf(`ReturnType<${API}["${method}"]>`, result)),
    ];
  });
}
