// Does what `chartroom gateway` does, through the library. It is copied into a project that has the package.
import { createGateway } from "chartroom";

const gateway = await createGateway({ port: Number(process.argv.at(-1)) });
console.log(gateway.url);
process.once("SIGTERM", () => gateway.stop());
