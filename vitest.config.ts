import { defineConfig } from 'vitest/config';

const shared = {
  testTimeout: 30_000,
  hookTimeout: 30_000,
  expect: { poll: { timeout: 15_000, interval: 20 } },
};

/** These tests stay on loopback, and a bundle of certificates would triple the start-up time of each Node that they run. */
const env = { NODE_EXTRA_CA_CERTS: '' };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: 'default',
          env,
          // They spend much of their time waiting for processes.
          maxWorkers: 4,
          // Loading the source again for each file would add a third to the run.
          isolate: false,
          include: ['test/**/*.test.ts'],
          exclude: ['test/system/**'],
        },
      },
      {
        test: {
          ...shared,
          name: 'system',
          include: ['test/system/**/*.test.ts'],
          testTimeout: 180_000,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
