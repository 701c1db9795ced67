import { EventEmitter } from "node:events";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Link } from "../../visualizations/chat/link.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function start(options) {
  const sockets = [];
  const listener = { opened() {}, event: vi.fn(), disconnected: vi.fn() };
  const connect = () => {
    const socket = Object.assign(new EventEmitter(), { sent: [], close: vi.fn() });
    socket.addEventListener = socket.on;
    socket.send = (frame) => socket.sent.push(JSON.parse(frame));
    socket.say = (frame) => socket.emit("message", { data: JSON.stringify(frame) });
    sockets.push(socket);
    return socket;
  };
  const link = new Link(connect, listener, options);
  sockets[0].emit("open");
  return { link, sockets, listener };
}

it("stays on a quiet connection that answers its pings, even with an error", () => {
  const { link, sockets, listener } = start();
  for (let ping = 1; ping <= 10; ping++) {
    vi.advanceTimersByTime(2000);
    expect(sockets[0].sent).toHaveLength(ping);
    sockets[0].say({ type: "res", id: "ping", ok: false });
  }
  expect(listener.disconnected).not.toHaveBeenCalled();
  link.close();
  expect(vi.getTimerCount()).toBe(0);
});

it("gives up a silent connection, ignores it from then on, and waits longer for the same request on the next", () => {
  const { link, sockets, listener } = start();
  void link.call("chat.send", {}, "repeat");
  vi.advanceTimersByTime(7000);
  sockets[0].say({ type: "event" });
  sockets[0].emit("close", { code: 1006 });
  expect([listener.disconnected.mock.calls.length, listener.event.mock.calls.length]).toEqual([1, 0]);

  sockets[1].emit("open");
  vi.advanceTimersByTime(9000);
  expect([link.isOpen, sockets[1].sent[0].method]).toEqual([true, "chat.send"]);
  sockets[1].say({ type: "res", id: 1, ok: true });
  vi.advanceTimersByTime(6000);
  expect(link.isOpen).toBe(false);
});

it("gives up a connection that never opens", () => {
  const { sockets } = start();
  sockets[0].emit("close", { code: 1006 });
  vi.advanceTimersByTime(14_000);
  expect([sockets.length, sockets[1].close.mock.calls.length]).toEqual([3, 1]);
});

it("waits a minute for a script", () => {
  const { link } = start({ isPatient: true });
  vi.advanceTimersByTime(60_000);
  expect(link.isOpen).toBe(true);
});

it("refuses the request that a proxy found too large, and repeats the others", async () => {
  const { link, sockets } = start();
  const large = link.call("chat.send", { message: "x".repeat(100_000) }, "repeat");
  void link.call("chat.send", { message: "short" }, "repeat");
  sockets[0].emit("close", { code: 1009 });
  await expect(large).rejects.toThrow("too long");
  vi.advanceTimersByTime(1000);
  sockets[1].emit("open");
  expect(sockets[1].sent).toMatchObject([{ params: { message: "short" } }]);
});
