import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Benchmark } from '../benchmark.js';
import { initializeParams } from '../echo/handshake.js';
import { echoServer } from '../echo/tools.js';
import { type Column, formatNumber, tabulate } from '../report.js';
import { median } from '../statistics.js';
import { benchFile, projectFile, scratchFolder } from '../system/paths.js';
import { peakMib } from '../system/procfs.js';
import { Program } from '../system/program.js';

const STARTS_PER_ROUND = 8;
const MAIN = projectFile('dist/cli/main.js');
const INITIALIZE = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: initializeParams });
const title = 'connect: from starting the process to the answer to initialize, with the daemon up';

interface Start {
  readonly name: string;
  readonly ms: number;
  readonly mib: number;
}

const columns: readonly Column<Start>[] = [
  ['Contender', (row) => row.name],
  ['Median ms', (row) => formatNumber(row.ms)],
  ['Peak MiB', (row) => formatNumber(row.mib)],
];

async function timeStart(name: string, args: readonly string[], env: Record<string, string>): Promise<Start> {
  const began = performance.now();
  const program = new Program(name, args, env);
  program.send(INITIALIZE);
  await program.watch(program.read(/"serverInfo"/));
  const start = { name, ms: performance.now() - began, mib: peakMib(program.pid) };
  await program.stop();
  return start;
}

export const connectSuite: readonly Benchmark[] = [
  {
    suite: 'connect',
    workload: 'start',
    title,
    contenders: ['bare-node', 'moorage-connect'],
    async run({ rounds }) {
      const env = { MOORAGE_HOME: scratchFolder() };
      const [config, bare] = ['servers.json', 'bare.cjs'].map((name) => join(env.MOORAGE_HOME, name)) as [
        string,
        string,
      ];
      writeFileSync(config, JSON.stringify({ mcpServers: { echo: echoServer } }));
      // It answers at once, without reading, and stays until its memory has been read.
      writeFileSync(bare, `require('fs').writeSync(1, '"serverInfo"\\n'); require('fs').readFileSync(0);`);
      const lifeline = ['--import', benchFile('gateway/preload-lifeline.js')];
      const daemon = new Program('daemon', [...lifeline, MAIN, 'serve', '--on-demand', '--port', '0'], env);
      await daemon.watch(daemon.read(/listening/));

      const contenders = { 'bare-node': [bare], 'moorage-connect': [MAIN, 'connect', '--config', config] };
      const starts: Start[] = [];
      // The first turn fills the catalog, and is not counted.
      for (let turn = 0; turn <= rounds * STARTS_PER_ROUND; turn++) {
        for (const [name, args] of Object.entries(contenders)) {
          const start = await timeStart(name, args, env);
          if (turn > 0) starts.push(start);
        }
      }
      await daemon.stop();

      const [node, connect] = Object.keys(contenders).map((name) => {
        const own = starts.filter((start) => start.name === name);
        return { name, ms: median(own.map(({ ms }) => ms)), mib: median(own.map(({ mib }) => mib)) };
      }) as [Start, Start];
      const [ratio, extra] = [connect.ms / node.ms, connect.mib - node.mib];
      const about = { benchmark: title, contender: connect.name };
      return {
        table: tabulate(columns, [node, connect]),
        verdicts: [
          {
            ...about,
            goal: 'at most 2× the time of bare node',
            measured: `${formatNumber(ratio)}×`,
            met: ratio <= 2,
          },
          { ...about, goal: 'at most 15 MiB more', measured: `${formatNumber(extra)} MiB`, met: extra <= 15 },
        ],
      };
    },
  },
];
