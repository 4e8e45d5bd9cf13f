import { spawn } from 'node:child_process';
import { initializedNotification, initializeParams } from '../echo/handshake.js';
import { echoServer } from '../echo/tools.js';
import { lineBatcher, readLines } from '../lines.js';
import type { EchoClient } from './clients.js';

/** The limit for a client: JSON lines and a map of ids, with no checks, timers or error handling. */
export async function connectBarePipe(): Promise<EchoClient> {
  const child = spawn(echoServer.command, echoServer.args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const send = lineBatcher(child.stdin);
  const pending = new Map<number, (result: unknown) => void>();
  let lastId = 0;

  readLines(child.stdout, (line) => {
    const { id, result } = JSON.parse(line.toString());
    pending.get(id)?.(result);
    pending.delete(id);
  });

  const request = (method: string, params: object): Promise<unknown> =>
    new Promise((resolve) => {
      pending.set(++lastId, resolve);
      send(JSON.stringify({ jsonrpc: '2.0', id: lastId, method, params }));
    });

  await request('initialize', initializeParams);
  send(initializedNotification);
  return {
    echo: (args) => request('tools/call', { name: 'echo', arguments: args }),
    close: async () => void child.stdin.end(),
  };
}
