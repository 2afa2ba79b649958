import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], exclude: string[], testTimeout: number) => ({
  test: { name, include, exclude: ["**/node_modules/**", ...exclude], testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  test: {
    // Most tests wait on child processes, so they overlap well even on two cores.
    maxWorkers: 3,
    // Tests load the package as users do, not through Vite.
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      project("main", ["test/**/*.test.ts"], ["test/{sdks,stress,install,runtimes/full}/**", "**/fixtures/**"], 60_000),
      project("runtimes", ["test/runtimes/full/*.test.ts"], [], 300_000),
      project("sdks", ["test/sdks/*.test.ts"], [], 120_000),
      project("stress", ["test/stress/*.test.ts"], [], 600_000),
      project("install", ["test/install/*.test.ts"], [], 600_000),
    ].map((entry) => ({ extends: true, ...entry })),
  },
});
