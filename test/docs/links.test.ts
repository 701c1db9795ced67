import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";

const root = fileURLToPath(new URL("../../", import.meta.url));
const read = (path) => readFileSync(join(root, path), "utf8");
const filesIn = (dir, pattern) =>
  readdirSync(join(root, dir), { recursive: true })
    .filter((name) => pattern.test(name) && !name.includes("node_modules"))
    .map((name) => join(dir, name));

const markdown = new MarkdownIt({ html: true });

/** The anchors that GitHub gives to headings. A repeated heading gets a number. */
function anchorsOf(tokens) {
  const slugs = tokens
    .filter((_, index) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => children.map(({ content }) => content).join(""))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

function parse(text) {
  const tokens = markdown.parse(text, {});
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((link) => !/^[a-z][a-z+.-]*:/i.test(link));
  return { anchors: anchorsOf(tokens), links };
}

const parsed = new Map();
const pageAt = (path) => parsed.get(path) ?? parsed.set(path, parse(read(path))).get(path);

function leadsSomewhere(from, link) {
  const [file, anchor] = link.split("#").map(decodeURIComponent);
  const target = file === "" ? from : join(dirname(from), file);
  if (!existsSync(join(root, target))) return false;
  return !anchor || !target.endsWith(".md") || pageAt(target).anchors.includes(anchor);
}

it("finds links and anchors as GitHub does", () => {
  const text = "# `--fix` it, now\n# A\n# A\n[a](a.md#b) ![b](b.png) [c](https://example.org) `[d](d.md)`";
  expect(parse(text)).toEqual({ anchors: ["--fix-it-now", "a", "a-1"], links: ["a.md#b", "b.png"] });
  const links = ["docs/cli.md#status", "docs/cli.md#absent", "docs/absent.md", "#absent"];
  expect(links.map((link) => leadsSomewhere("README.md", link))).toEqual([true, false, false, false]);
});

it("has no link in the manual that leads nowhere", () => {
  const broken = ["README.md", "examples/README.md", ...filesIn("docs", /\.md$/)].flatMap((page) =>
    pageAt(page)
      .links.filter((link) => !leadsSomewhere(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

it("names no page in the source that does not exist", () => {
  const dirs = ["src", "channels", "storage", "machines", "visualizations", "examples", "scripts", "bench"];
  const broken = dirs
    .flatMap((dir) => filesIn(dir, /\.(?:tsx?|[cm]?js|json5|html)$/))
    .flatMap((file) =>
      (read(file).match(/(?<![\w/])docs\/[\w/-]+\.md(?:#[\w-]+)?/g) ?? [])
        .filter((link) => !leadsSomewhere("README.md", link))
        .map((link) => `${file}: ${link}`),
    );
  expect(broken).toEqual([]);
});
