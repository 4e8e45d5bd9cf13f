import type { Benchmark } from '../benchmark.js';
import { type CrowdFigures, crowd, firstCallMs } from '../gateway/editors.js';
import { mcpProxy, moorageIsolated, moorageShared, supergateway } from '../gateway/gateways.js';
import { type Column, formatNumber, tabulate } from '../report.js';
import type { Verdict } from '../targets.js';

const CLIENTS = 30;
const CALLERS = 3;
const MAX_PROCESSES = 4;
const gateways = [supergateway, mcpProxy, moorageIsolated, moorageShared];

const columns: readonly Column<CrowdFigures>[] = [
  ['Contender', (row) => row.name],
  ['Server processes', (row) => `${row.processes}`],
  ['Total PSS MiB', (row) => formatNumber(row.pssMib)],
  ['Connect and list ms', (row) => formatNumber(row.connectMs)],
];

function below(benchmark: string, contender: string, what: string, factor: number, ratio: number): Verdict {
  const goal = factor === 1 ? `no more than ${what}` : `${factor}× below ${what}`;
  return { benchmark, contender, goal, measured: `${formatNumber(ratio)}× below`, met: ratio >= factor };
}

function crowdVerdicts(title: string, rows: readonly CrowdFigures[]): Verdict[] {
  const [superRow, proxy, isolated, shared] = gateways.map(({ name }) =>
    rows.find((row) => row.name === name),
  );
  const verdicts: Verdict[] = [];
  if (isolated) {
    const { name, processes, pssMib, connectMs } = isolated;
    const goal = `at most ${MAX_PROCESSES} server processes`;
    verdicts.push({
      benchmark: title,
      contender: name,
      goal,
      measured: `${processes}`,
      met: processes <= MAX_PROCESSES,
    });
    if (superRow) {
      verdicts.push(
        below(title, name, "supergateway's PSS", 4, superRow.pssMib / pssMib),
        below(title, name, "supergateway's time to connect and list", 20, superRow.connectMs / connectMs),
      );
    }
  }
  if (shared && proxy)
    verdicts.push(below(title, shared.name, "mcp-proxy's PSS", 1, proxy.pssMib / shared.pssMib));
  return verdicts;
}

const crowdBenchmark: Benchmark = {
  suite: 'editors',
  workload: 'crowd',
  title: `editors: ${CLIENTS} clients list server-everything, ${CALLERS} call it`,
  contenders: gateways.map(({ name }) => name),
  async run(options) {
    const rows: CrowdFigures[] = [];
    for (const gateway of gateways) {
      if (options.contenders.includes(gateway.name))
        rows.push(await crowd(gateway, CLIENTS, CALLERS, options));
    }
    return { table: tabulate(columns, rows), verdicts: crowdVerdicts(this.title, rows) };
  },
};

const firstCallBenchmark: Benchmark = {
  suite: 'editors',
  workload: 'first-call',
  title: "editors: a session's first call to server-everything",
  contenders: [moorageIsolated.name],
  async run(options) {
    const cold = await firstCallMs(moorageIsolated, 0, options);
    const warm = await firstCallMs(moorageIsolated, 1, options);
    return {
      table: [
        ['Process', 'Median ms'],
        ['cold', formatNumber(cold)],
        ['warm spare', formatNumber(warm)],
      ],
      verdicts: [below(this.title, moorageIsolated.name, 'a cold call, on a warm spare', 5, cold / warm)],
    };
  },
};

export const editorsSuite: readonly Benchmark[] = [crowdBenchmark, firstCallBenchmark];
