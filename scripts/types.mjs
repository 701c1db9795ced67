import { execFileSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";

async function emitDeclarations(sources, folder) {
  const project = {
    extends: resolve("tsconfig.json"),
    compilerOptions: { noEmit: false, emitDeclarationOnly: true, rootDir: resolve(), outDir: "." },
    files: sources.map((source) => resolve(source)),
    include: [],
  };
  await writeFile(join(folder, "tsconfig.json"), JSON.stringify(project));
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck", "-p", folder], { stdio: "inherit" });
}

/** Writes one declaration file for each entry, with only what is public, so a user needs no types of what is behind it. */
export async function writeTypes(entries, outdir) {
  // Under node_modules, the extractor would take our own declarations for a dependency's.
  const scratch = resolve(await mkdtemp(".types-"));
  const compilerOptions = { module: "nodenext", types: ["node"], strict: true, skipLibCheck: true };
  const configFor = ([name, source]) =>
    ExtractorConfig.prepare({
      packageJsonFullPath: resolve("package.json"),
      configObject: {
        projectFolder: scratch,
        mainEntryPointFilePath: join(scratch, source.replace(/\.ts$/, ".d.ts")),
        newlineKind: "lf",
        compiler: { overrideTsconfig: { compilerOptions } },
        dtsRollup: { enabled: true, untrimmedFilePath: resolve(outdir, `${name}.d.ts`) },
      },
    });
  try {
    await emitDeclarations(Object.values(entries), scratch);
    const configs = Object.entries(entries).map(configFor);
    const additionalEntryPoints = configs.map((config) => config.mainEntryPointFilePath);
    const compilerState = CompilerState.create(configs[0], { additionalEntryPoints });
    const messageCallback = (message) => (message.handled = message.logLevel !== "error");
    for (const config of configs) {
      const { errorCount } = Extractor.invoke(config, { compilerState, messageCallback });
      if (errorCount > 0) throw new Error(`The types of ${config.mainEntryPointFilePath} could not be bundled.`);
    }
  } finally {
    await rm(scratch, { recursive: true });
  }
}
