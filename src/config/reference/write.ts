import { writeFileSync } from "node:fs";
import { referenceFiles } from "./files.ts";

for (const [path, content] of referenceFiles()) writeFileSync(path, content);
