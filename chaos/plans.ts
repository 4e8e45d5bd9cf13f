import type { Plan } from './campaign.js';
import { DaemonSite, GatewaySite } from './site/gateway.js';
import { LibrarySite } from './site/library.js';
import type { Grounds } from './site/site.js';

const HTTP_FRONTS = [
  'streamable',
  'streamable',
  'streamless',
  'modern-http',
  'modern-http',
  'old-sse',
  'browser',
  'browser',
] as const;

/** Growth shows only in a process that lives long, so those that get signals run beside those that get none. */
export const PLANS = {
  gateway: (name, grounds) => ({
    site: new GatewaySite(name, grounds, [...HTTP_FRONTS, 'connect']),
    lanes: 8,
    signals: [],
  }),
  library: (name, grounds) => ({ site: new LibrarySite(name, grounds), lanes: 3, signals: [] }),
  'doomed-gateway': (name, grounds) => ({
    site: new GatewaySite(name, grounds, HTTP_FRONTS),
    lanes: 3,
    signals: ['sigkill', 'sigterm'],
  }),
  'doomed-daemon': (name, grounds) => ({
    site: new DaemonSite(name, grounds),
    lanes: 2,
    signals: ['sigkill'],
  }),
  'doomed-library': (name, grounds) => ({
    site: new LibrarySite(name, grounds),
    lanes: 1,
    signals: ['sigkill'],
  }),
} satisfies Record<string, (name: string, grounds: Grounds) => Plan>;
