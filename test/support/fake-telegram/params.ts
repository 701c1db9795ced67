// `Response.formData()` refuses the unquoted file names that grammY writes and Telegram accepts.
function readMultipart(body, boundary) {
  const parts = body.toString("latin1").split(`--${boundary}`).slice(1, -1);
  return Object.fromEntries(
    parts.map((part) => {
      const split = part.indexOf("\r\n\r\n");
      const head = Buffer.from(part.slice(0, split), "latin1").toString();
      const data = Buffer.from(part.slice(split + 4, -2), "latin1");
      const fileName = /filename="?([^";\r\n]*)/.exec(head)?.[1];
      return [/\bname="([^"]*)"/.exec(head)[1], fileName === undefined ? data.toString() : { fileName, data }];
    }),
  );
}

/** A call's parameters, however they were encoded. An upload is `{ fileName, data }`. */
export function readParams(request, url, body) {
  const type = request.headers["content-type"] ?? "";
  const query = Object.fromEntries(url.searchParams);
  if (body.length === 0) return query;
  if (type.startsWith("application/json")) return { ...query, ...JSON.parse(body) };
  if (type.startsWith("multipart/")) return { ...query, ...readMultipart(body, /boundary=(.+)$/.exec(type)[1]) };
  return { ...query, ...Object.fromEntries(new URLSearchParams(body.toString())) };
}

/** In a form, objects and arrays arrive as JSON. */
export const structured = (value) => (typeof value === "string" ? JSON.parse(value) : value);
