import { defineConfig } from "vitest/config";

// Most tests start real git and a real service, and share few cores.
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: "core", include: ["test/**/*.test.ts"], exclude: ["test/hosts/**"], ...timeouts } },
      // These need more than Node and git. They fail, and never skip, when something is missing.
      { test: { name: "hosts", include: ["test/hosts/**/*.test.ts"], ...timeouts } },
    ],
  },
});
