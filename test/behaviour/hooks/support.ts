import { createHold } from "../../support/scripted-model.ts";
import { startWithPeople } from "../people/support.ts";

export const REFUSAL = { refuse: "it has a bad word" };

/**
 * A gateway with one hook, which refuses whatever has "bad" in it. `h.asked` is what it was told, and `h.slow()` keeps
 * its next answer back until the result is called.
 */
export async function startWithHook(name, config, options) {
  const [asked, holds, hooks] = [[], [], {}];
  const hook = async (facts) => {
    asked.push(facts);
    await holds.shift()?.promise;
    return JSON.stringify([facts.text, facts.arguments]).includes("bad") ? REFUSAL : undefined;
  };
  hooks[name] = hook;
  const h = await startWithPeople(config, { hooks: [{ key: "hooks", hooks }], ...options });
  return Object.assign(h, {
    asked,
    hooks,
    slow() {
      const hold = createHold();
      holds.push(hold);
      return () => (hold.release(), h.settle());
    },
    /** Does `work` in a process that lacks the hook, and starts one that has it. */
    async beforeTheHook(work) {
      await h.restart({ meanwhile: () => delete hooks[name] });
      const result = await work();
      await h.restart({ meanwhile: () => (hooks[name] = hook) });
      return result;
    },
    /** All that any model has been shown. */
    prompts: () => JSON.stringify(h.model.requests.map(({ messages }) => messages)),
    /** All that any request to the platform has carried. */
    requested: () => JSON.stringify(h.channel.calls),
  });
}
