import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { commandLine } from '../../bench/system/procfs.js';
import { BrowserWire } from '../client/browser.js';
import { ConnectWire } from '../client/connect.js';
import { Http } from '../client/http.js';
import { ModernWire } from '../client/modern.js';
import { OldSseWire } from '../client/old-sse.js';
import { StreamableWire } from '../client/streamable.js';
import type { Ear, Wire } from '../client/wire.js';
import type { Front, Identity } from '../oracle/facts.js';
import { sleep } from '../time.js';
import { Host } from './host.js';
import { type Grounds, Site } from './site.js';

/** A daemon looks at a project's file twice a second. */
const WATCH_MS = 1500;

/** A daemon that the first `moorage connect` starts, and that they replace when it dies. */
export class DaemonSite extends Site {
  readonly fronts = ['connect'] as const;
  readonly faults = ['reload'] as const;

  override get pid(): number | undefined {
    return this.processes().find((pid) => commandLine(pid).includes('--on-demand'));
  }

  async start(): Promise<void> {}

  wireFor(who: Identity, ear: Ear): Wire {
    return connect([this.main, 'connect', '--config', this.configFile], this.env, who, ear);
  }

  reload(): Promise<void> {
    return sleep(WATCH_MS);
  }
}

/** A `moorage serve` process. */
export class GatewaySite extends Site {
  readonly faults = ['reload', 'reload', 'bad-config', 'restart', 'pause', 'kill'] as const;
  #port = 0;

  constructor(
    name: string,
    grounds: Grounds,
    readonly fronts: readonly Front[],
  ) {
    super(name, grounds);
  }

  async start(): Promise<void> {
    const host = new Host([this.main, 'serve', '--config', this.configFile, '--port', '0'], this.env);
    this.host = host;
    const [banner] = await host.until(once(host.child.stdout, 'data'));
    this.#port = Number(/127\.0\.0\.1:(\d+)/.exec(`${banner}`)?.[1]);
  }

  wireFor(who: Identity, ear: Ear): Wire {
    const { front, server, isMerged, principal, scope } = who;
    if (front === 'connect') return connect([this.main, 'connect'], this.env, who, ear);
    const http = this.#http(principal);
    const suffix = isMerged ? '' : `/${server.name}`;
    if (front === 'browser') return new BrowserWire(http, server.name, ear);
    if (front === 'old-sse') return new OldSseWire(http, `/sse${suffix}`, ear);
    if (front === 'modern-http') return new ModernWire(http, `/mcp${suffix}`, ear, scope);
    return new StreamableWire(http, `/mcp${suffix}`, ear, front === 'streamable');
  }

  reload(): Promise<string> {
    return this.operate('POST', 'reload');
  }

  override async operate(method: string, path: string): Promise<string> {
    const http = this.#http('operator');
    const { body } = await http.fetch(method, `/api/${path}`);
    http.close();
    return body;
  }

  #http(principal: string): Http {
    const host = this.host as Host;
    return new Http({ port: this.#port, token: `${this.tokens.get(principal)}`, isGone: () => host.isGone });
  }
}

function connect(args: readonly string[], env: NodeJS.ProcessEnv, who: Identity, ear: Ear): Wire {
  const server = who.isMerged ? [] : [who.server.name];
  return new ConnectWire(spawn(process.execPath, [...args, ...server], { env, detached: true }), ear);
}
