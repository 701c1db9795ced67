import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { decodeText, typeOf } from "../../../../src/agent/media/file-type.ts";
import { sample } from "../../../support/files.ts";

const box = (brands) => `\0\0\0${String.fromCharCode(8 + brands.length)}ftyp${brands}`;

it.each([
  [
    "a PDF behind a mail header",
    `Content-Type: x\r\n\r\n${sample("report.pdf").toString("latin1")}`,
    "application/pdf",
  ],
  ["a text about PDFs", "A file begins with %PDF-1.7, as you know.", "text/plain"],
  ["a text that begins like a bitmap", "BMW sales rose.", "text/plain"],
  ["a log with colours and a stray NUL", `\x1b[31m${"failed ".repeat(20)}\0`, "text/plain"],
  ["HEIF", box("mif1\0\0\0\0mif1heic"), "image/heic"],
  ["AVIF under the general brand", box("mif1\0\0\0\0mif1avif"), "image/avif"],
  ["MP4", box("isom\0\0\x02\0isommp41"), undefined],
  ["an archive that holds a PDF", "PK\x03\x04\0\0%PDF-1.4\n%%EOF\n", undefined],
])("%s is typed by its bytes", (_, content, type) => {
  expect(typeOf(Buffer.from(content, "latin1"))).toBe(type);
});

const WESTERN = "Zoë said that the naïve plan costs 5 € at the café.\r\n";

it.each([
  ["utf8", WESTERN, undefined],
  ["utf16le", WESTERN, undefined],
  ["utf16be", WESTERN, undefined],
  ["utf32le", WESTERN, undefined],
  ["windows-1252", WESTERN, "windows-1252"],
  ["shift_jis", "会議は月曜日の午後三時から始まります。資料を持ってきてください。", "Shift_JIS"],
])("text in %s is read, and a guess is called one", async (encoding, text, guess) => {
  const bytes = iconv.encode(text, encoding, { addBOM: true });
  expect([typeOf(bytes), await decodeText(bytes)]).toEqual(["text/plain", { text, guess }]);
});
