import { OPERATIONS } from "../../src/operator/operations.ts";
import { APPROVER, CHATS } from "./scenario.ts";
import { tasksOf } from "./task-checks.ts";

const LONGEST_PAUSE_MS = 10 * 60_000;
const ANSWERS = { approval: ["approvals/deny", "approvals/approve"], review: ["drafts/discard", "drafts/send"] };

/**
 * People who approve, review and take chats over: soon, late, twice or never. `write(chat, text)` sends a message, and
 * `process()` gives the gateway's latest life.
 */
export function startStaff(world, checks, { write, process }) {
  let serial = 0;

  /** `ended` is told whether the gateway took it, unless a fault leaves that open. */
  function operate(name, input, ended = () => {}) {
    const life = process();
    if (!life.isStarted || life.isDead) return;
    OPERATIONS[name].run(life.gateway.operator, input).then(
      ({ status }) => {
        if (name === "sessions/release" && status !== "released")
          checks.violated("a release that is confirmed holds", status);
        ended(true);
      },
      (error) => {
        // A gateway that has stopped would not have been reached.
        if (life.isDead || (life.isStopping && /connection is not open/.test(error.message))) return;
        // A session that keeps crashing can only say that it did not take the event.
        if (!world.faults["crashing event"] || !/did not take/.test(error.message)) checks.tasks.refused(error);
        if (/already answered|expired|withdrawn/.test(error.message)) ended(false);
      },
    );
  }

  function answer({ kind, code, chat }) {
    const isYes = world.random() < 0.7;
    const reason = isYes ? undefined : `r${++serial}`;
    const command = isYes ? `/approve ${code}` : `/deny ${code} ${reason}`;
    if (world.fault("answer by the asker", 0.1))
      return write(CHATS.find(({ peer }) => peer.id === chat.peer.id) ?? CHATS[0], command);
    if (world.random() < 0.3) {
      checks.tasks.answered(code, { by: `${APPROVER.channel}:${APPROVER.peer.id}`, isYes });
      return write(APPROVER, command);
    }
    const text = isYes && kind === "review" && world.random() < 0.3 ? `h${++serial}` : undefined;
    const given = checks.tasks.answered(code, { by: `staff${++serial}`, isYes, reason, text });
    const input = { id: code, by: given.by, reason, text };
    return operate(ANSWERS[kind][Number(isYes)], input, (wasTaken) => (given.wasTaken = wasTaken));
  }

  function attend({ code: chat, sessionKey: key }, store) {
    if (!world.hasFaults || world.random() < 0.3) return operate("sessions/release", { key, chat, by: "staff" });
    const text = `h${++serial}`;
    const reply = () =>
      operate("sessions/reply", { key, chat, by: "staff", text, idempotencyKey: text }, (wasTaken) => {
        if (wasTaken) checks.tasks.replied({ store, key, text });
      });
    if (world.fault("reply sent twice", 0.2)) world.after(world.pick([0, 1500]), reply);
    return reply();
  }

  function takeOver(store) {
    const { key } = world.pick(store.sessions.list(-1)) ?? {};
    const { channel, peer } = world.pick(CHATS);
    const chat = world.pick([undefined, `${channel}:${peer.id}`]);
    if (key) operate("sessions/takeover", { key, chat, by: "staff", lapseSeconds: world.pick([undefined, 0, 5]) });
  }

  /** Once the faults have stopped, whatever can end by itself is left to. */
  function look(pauseMs) {
    let isBusy = world.hasFaults;
    for (const store of checks.stores) {
      const tasks = tasksOf(store);
      const act = (task) => (task.kind === "takeover" ? attend(task, store) : answer(task));
      for (const task of tasks.filter(({ outcome }) => !outcome)) {
        if (world.hasFaults ? world.random() > 0.35 : task.kind === "approval" || task.lapseMs > 0) continue;
        isBusy = true;
        act(task);
        if (world.fault("second answer", 0.2)) world.after(world.pick([0, 0, 3000]), () => act(task));
      }
      if (tasks.length > 0 && world.fault("late answer", 0.05)) act(world.pick(tasks));
      if (world.fault("takeover", 0.08)) takeOver(store);
    }
    const next = isBusy ? 500 + world.below(4000) : Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    world.after(next, () => look(next));
  }
  look(0);
}
