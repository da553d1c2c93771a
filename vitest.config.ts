import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Most tests start real git and a real service, and share few cores.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
