import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Options } from '../benchmark.js';
import { checkResult, type FloodArguments, textOf, wrongAnswer } from '../echo/tools.js';
import { nextSerial } from '../load.js';
import { scratchFolder } from '../system/paths.js';
import { peakMib } from '../system/procfs.js';
import { messagesOf, resultOf } from './answers.js';
import type { Gateway } from './gateways.js';
import { HttpConnection } from './http-connection.js';
import { launch } from './launch.js';
import { openSession } from './session.js';

export type Flood = Pick<FloodArguments, 'count' | 'bytesEach'>;

export interface StallFigures {
  readonly name: string;
  readonly peakMib: number;
  /** How long the server took to write the flood. */
  readonly seconds: number;
  /** The notifications that the client got once it read again. */
  readonly delivered: number;
}

/** A client starts a flood and reads nothing until the server has written it all. It must then get its answer. */
export async function stall(gateway: Gateway, flood: Flood, options: Options): Promise<StallFigures> {
  const { program, endpoint } = await launch(gateway, 'legacy', options);
  const connection = new HttpConnection(await program.watch(openSession(endpoint)));
  const id = nextSerial();
  const args: FloodArguments = { ...flood, text: textOf(id), doneFile: join(scratchFolder(), 'done') };
  const params = { name: 'flood', arguments: args, _meta: { progressToken: id } };

  const start = performance.now();
  connection.stopReading();
  const written = created(args.doneFile).then(() => {
    connection.resumeReading();
    return (performance.now() - start) / 1000;
  });
  const answered = connection
    .post(JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }))
    .then((response) => {
      const messages = messagesOf(response);
      checkResult(resultOf(messages, id), args.text, 0);
      const delivered = messages.filter(({ method }) => method === 'notifications/progress').length;
      // Otherwise the flood was never queued for this client, and the peak says nothing.
      if (delivered === 0) throw wrongAnswer('progress notifications', 'none');
      return delivered;
    });
  const [seconds, delivered] = await program
    .watch(Promise.all([written, answered]))
    .finally(() => connection.close());

  const figures = { name: gateway.name, peakMib: peakMib(program.pid), seconds, delivered };
  await program.stop();
  return figures;
}

async function created(file: string): Promise<void> {
  while (!existsSync(file)) await sleep(20, undefined, { ref: false });
}
