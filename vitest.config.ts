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
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...shared,
          name: 'default',
          env,
          include: ['test/**/*.test.ts'],
          exclude: ['test/system/**'],
        },
      },
      { test: { ...shared, name: 'system', include: ['test/system/**/*.test.ts'], testTimeout: 180_000 } },
    ],
  },
});
