import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Campaign, type Conditions } from './campaign.js';
import { Oracle } from './oracle/oracle.js';
import { PLANS } from './plans.js';
import { Random } from './random.js';
import { headline, report } from './report.js';
import { JournalReader, JournalWriter } from './server/journal.js';
import { RemoteServers } from './server/remote.js';
import { now } from './time.js';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a positive whole number.');
  return Number(text);
}

const command = new Command('npm run chaos --')
  .description('Checks the six promises under random faults. Needs Linux. Exits with 1 if one is broken.')
  .option('--seed <text>', 'decides what clients do, and which faults come (default: a random one)')
  .option('--seconds <count>', 'how long new clients keep coming', wholeNumber, 60)
  .option('--rate <count>', 'the most calls a second, on average', wholeNumber, 2000)
  .addOption(
    new Option('--site <names...>', 'the sites to run')
      .choices(Object.keys(PLANS))
      .default(Object.keys(PLANS), 'all'),
  )
  .option('--keep-going', 'do not stop at the first breach')
  .option('--until <pattern>', 'stop only at a breach whose evidence matches', (text) => new RegExp(text))
  .option(
    '--dist <folder>',
    'the build of Moorage to test',
    fileURLToPath(new URL('../../../dist', import.meta.url)),
  )
  .parse();
if (process.platform !== 'linux') command.error('error: the run reads /proc, so it needs Linux');
const options = command.opts<{
  seed?: string;
  seconds: number;
  rate: number;
  site: (keyof typeof PLANS)[];
  keepGoing?: true;
  until?: RegExp;
  dist: string;
}>();
const { seed = `${randomInt(1_000_000)}`, seconds, rate } = options;

const scratch = mkdtempSync(join(tmpdir(), 'moorage-chaos-'));
const journal = join(scratch, 'journal');
mkdirSync(journal);
const oracle = new Oracle(new JournalReader(journal));
const remote = new RemoteServers(new JournalWriter(journal));
const grounds = { dist: resolve(options.dist), scratch, journal, remote: await remote.listen() };

const plans = [...new Set(options.site)].map((name) => PLANS[name](name, grounds));

process.on('exit', () => {
  for (const pid of plans.flatMap(({ site }) => site.processes())) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It ended by itself meanwhile.
    }
  }
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

const { tally } = oracle;
function finish(exitCode: number): void {
  process.stdout.write(`${report(tally)}\n`, () => process.exit(exitCode));
}
for (const signal of ['SIGINT', 'SIGTERM'] as const)
  process.on(signal, () => finish(128 + constants.signals[signal]));

const conditions: Conditions = {
  oracle,
  remote,
  milliseconds: seconds * 1000,
  isAhead: () => oracle.callsMade > (rate * (now() - tally.startedAt)) / 1000,
  isCalledOff: () => !options.keepGoing && tally.evidence.some((text) => options.until?.test(text) ?? true),
};

console.log(`Seed ${seed}, for ${seconds} s`);
const shown = new Set<string>();
setInterval(() => {
  console.log(headline(tally));
  for (const text of tally.evidence) if (shown.size < shown.add(text).size) console.log(`  ${text}`);
}, 60_000);
await Promise.all(
  plans.map((plan) =>
    new Campaign(plan, new Random(seed).fork(plan.site.name), conditions)
      .run()
      .catch((error) => oracle.breach(1, `The run could not go on at ${plan.site.name}: ${error.stack}`)),
  ),
);
oracle.catchUp();
finish(tally.breaches.size > 0 ? 1 : 0);
