import { type ChildProcess, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createClient } from '@redis/client';
import { expect, onTestFinished } from 'vitest';
import { configFile, startDaemon } from '../../support/cli.js';
import { scratch } from '../../support/fixture.js';
import { TOKEN } from '../../support/gateway.js';
import { http } from '../../support/http.js';
import { HttpClient } from '../../support/http-client.js';
import { freePort } from '../../support/ports.js';

export const PASSWORD = 'store-password-for-tests';
export const STATE_LOST = { data: { code: 'STATE_LOST' } };

export const tokensFor = (...names: string[]) =>
  Object.fromEntries(
    names.map((name) => [name, { sha256: createHash('sha256').update(name).digest('hex'), servers: '*' }]),
  );

const accepts = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1');
    socket.on('error', () => resolve(false)).on('connect', () => resolve(Boolean(socket.destroy())));
  });

async function stop(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
}

/** A Valkey server that keeps nothing on disk, so that it restarts empty. */
export async function startStore() {
  const port = await freePort();
  const flags = { bind: '127.0.0.1', port, save: '', dir: scratch(), requirepass: PASSWORD };
  const urlAt = (at: number | string) => `redis://:${PASSWORD}@127.0.0.1:${at}`;
  let child: ChildProcess;
  const start = async () => {
    const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, `${value}`]);
    child = spawn('valkey-server', args, { stdio: 'ignore' });
    await expect.poll(() => accepts(port)).toBe(true);
  };
  onTestFinished(() => stop(child, 'SIGKILL'));
  await start();
  return {
    port,
    url: urlAt(port),
    urlAt,
    start,
    kill: () => stop(child, 'SIGKILL'),
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    async command(...args: string[]) {
      const client = await createClient({ url: urlAt(port) }).connect();
      return client.sendCommand(args).finally(() => client.destroy());
    },
  };
}

/** As the docs set it up: round-robin, with no health checks, no memory of failures and no affinity. */
async function startNginx(ports: number[]) {
  const folder = scratch();
  const port = await freePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${folder};`,
  );
  const config = `
    daemon off; master_process off; pid ${folder}/pid;
    events {}
    http {
      access_log off; ${temporary.join(' ')}
      upstream moorage { ${ports.map((each) => `server 127.0.0.1:${each} max_fails=0;`).join(' ')} keepalive 64; }
      server {
        listen 127.0.0.1:${port};
        client_max_body_size 64m;
        location / {
          proxy_pass http://moorage;
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $http_host;
        }
      }
    }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const child = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { stdio: 'ignore' });
  onTestFinished(() => stop(child, 'SIGKILL'));
  await expect.poll(() => accepts(port)).toBe(true);
  return `http://127.0.0.1:${port}`;
}

/**
 * Three replicas behind nginx. `storeFor` may give one of them another way to the store.
 * The lease is shorter than the default, to keep the tests short.
 */
export async function startCluster(
  mcpServers: object,
  { moorage = {}, storeFor = async (store, _index: number) => store.url } = {},
) {
  const store = await startStore();
  const config = configFile({ mcpServers, moorage: { replicas: { leaseTime: '3s' }, ...moorage } });
  const ports = [await freePort(), await freePort(), await freePort()];
  const start = async (index: number) => {
    const env = { MOORAGE_STORE_URL: await storeFor(store, index) };
    const daemon = await startDaemon(['--config', config, '--port', `${ports[index]}`], { env });
    const headers = { Authorization: `Bearer ${TOKEN}` };
    return {
      ...daemon,
      count: (type: string) => daemon.logs().filter(({ msg }) => msg === type).length,
      sessions: async () => (await (await http(`${daemon.url}/api/sessions`, { headers })).answer()).items,
    };
  };
  const replicas = await Promise.all([0, 1, 2].map(start));
  for (const replica of replicas) await expect.poll(() => replica.count('replica.joined')).toBe(2);
  const url = await startNginx(ports);
  return {
    store,
    config,
    replicas,
    url,
    /** A session that begins at `first`, and then goes through the balancer. */
    async open(first: { url: string } = { url }, path = '/mcp/main', token = TOKEN) {
      return via(url, await new HttpClient(first.url + path, token).handshake(), token);
    },
    async kill(index: number) {
      replicas[index].child.kill('SIGKILL');
      await replicas[index].exited;
    },
    async restart(index: number) {
      replicas[index].child.kill('SIGTERM');
      expect((await replicas[index].exited).code).toBe(0);
      replicas[index] = await start(index);
    },
  };
}

/** The same session, by another way in. */
export function via(origin: string, client: HttpClient, token = TOKEN): HttpClient {
  const other = new HttpClient(origin + new URL(client.url).pathname, token);
  other.sessionId = client.sessionId;
  return other;
}
