import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode, Peer } from './peer.js';

const options = JSON.parse(process.argv[2]);
const record = (entry) => appendFileSync(options.recordFile, `${JSON.stringify(entry)}\n`);
const peer = new Peer({ ...options, record }, (message) => process.stdout.write(`${encode(message)}\n`));

await sleep(options.startDelay ?? 0);
for await (const line of createInterface({ input: process.stdin })) peer.receive(JSON.parse(line));
process.exit(0);
