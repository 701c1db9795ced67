import { writeFileSync } from "node:fs";
import { referenceFiles } from "../../config/reference/files.ts";
import { createProgram } from "../program.ts";
import { commandReference } from "./markdown.ts";

for (const [path, content] of referenceFiles()) writeFileSync(path, content);
writeFileSync("docs/cli.md", commandReference(createProgram()));
