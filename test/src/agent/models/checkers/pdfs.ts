// Reads a PDF's page count from its page tree, which has to be uncompressed, apart from the library that the product uses.

/** `pdfs` are `{ data, declared }`, in base64. Both limits are for all the PDFs of a request together. */
export function* pdfRules(pdfs, { maxPages, maxBytes = Infinity }) {
  let [pages, bytes] = [0, 0];
  for (const [index, { data, declared }] of pdfs.entries()) {
    const file = Buffer.from(data, "base64");
    const source = file.toString("latin1");
    const count = Number(/\/Type\s*\/Pages\b[^>]*\/Count (\d+)/.exec(source)?.[1]);
    if (file.toString("base64") !== data || !source.startsWith("%PDF-") || !count) {
      yield `PDF ${index}: not the base64 of a PDF`;
      continue;
    }
    if (declared !== "application/pdf") yield `PDF ${index}: declared as ${declared}`;
    if (source.includes("/Encrypt")) yield `PDF ${index}: encrypted`;
    pages += count;
    bytes += file.length;
  }
  if (pages > maxPages) yield `${pages} pages of PDF, but at most ${maxPages} are taken`;
  if (bytes > maxBytes) yield `PDFs of over ${maxBytes} bytes`;
}
