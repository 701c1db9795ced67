// The files of a workspace that go into a system prompt, in its order.

export const INSTRUCTIONS = "AGENTS.md";
export const SHARED_FILES = [INSTRUCTIONS, "SOUL.md", "IDENTITY.md"];
export const PRIVATE_FILES = ["USER.md", "MEMORY.md"];
