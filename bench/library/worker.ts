// Runs one client library: each line of stdin is a round's length in seconds, each line of stdout a round's figures.
import { createInterface } from 'node:readline';
import { checkResult, textOf } from '../echo/tools.js';
import { drive, type Lane } from '../load.js';
import type { Workload } from '../workloads.js';
import { clientLibraries } from './clients.js';
import { remoteClients } from './remote-clients.js';

const { name, transport, workload }: { name: string; transport: string; workload: Workload } = JSON.parse(
  process.argv[2] ?? '',
);
const { inFlight, padding } = workload;
const library = (transport === 'http' ? remoteClients : clientLibraries).find(
  (candidate) => candidate.name === name,
);
if (!library) throw new Error(`no client library is named ${name}`);

const client = await library.connect(workload.era);
const lane: Lane = async (serial) => {
  const text = textOf(serial);
  checkResult(await client.echo({ text, padding }), text, padding);
};
const lanes = Array.from({ length: inFlight }, () => lane);

// Starts the server of a client that connects lazily, so that the warm-up is all load.
await lane(0);
console.log('ready');

createInterface({ input: process.stdin })
  .on('line', async (seconds) => console.log(JSON.stringify(await drive(lanes, Number(seconds)))))
  .on('close', () => client.close());
