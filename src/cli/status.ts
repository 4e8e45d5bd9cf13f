import type { ConnectionView, Page, ServerView, SessionView, Status } from '../gateway/operator/contract.js';
import { operatorToken } from '../gateway/token.js';
import { formatDuration } from '../time.js';
import { api, type DaemonOptions } from './daemon-api.js';
import { consoleLink, printLines, table } from './terminal.js';

const HOLDERS_SHOWN = 3;

function mebibytes(bytes: number | undefined): string {
  return bytes === undefined ? '-' : `${Math.round(bytes / 2 ** 20)} MiB`;
}

/** In its largest whole unit. */
function age(ms: number): string {
  const unit = [3_600_000, 60_000].find((size) => ms >= size) ?? 1000;
  return formatDuration(Math.max(1, Math.floor(ms / unit)) * unit);
}

function serverRow({ name, state, mode, connections, calls, waiting, memoryBytes }: ServerView): string[] {
  return [name, state, mode ?? '-', `${connections}`, `${calls}`, `${waiting}`, mebibytes(memoryBytes)];
}

function holdersOf(
  { leases, leaseCount, evictsAt }: ConnectionView,
  sessions: readonly SessionView[],
  now: number,
): string {
  if (leaseCount === 0) return evictsAt === undefined ? 'nobody' : `nobody; closes in ${age(evictsAt - now)}`;
  const shown = leases.slice(0, HOLDERS_SHOWN).map(({ holder, work, since }) => {
    const client = sessions.find(({ label }) => holder === `session ${label}`)?.client;
    return `${holder} (${[client, work, age(now - since)].filter(Boolean).join(', ')})`;
  });
  return [...shown, ...(leaseCount > shown.length ? [`${leaseCount - shown.length} more`] : [])].join(', ');
}

export async function status(options: DaemonOptions & { readonly json?: boolean }): Promise<void> {
  const [gateway, allConnections, { items: sessions }] = await Promise.all([
    api<Status>(options, 'GET', '/status'),
    api<Page<ConnectionView>>(options, 'GET', '/connections?limit=1000'),
    api<Page<SessionView>>(options, 'GET', '/sessions?limit=1000'),
  ]);
  const connections = allConnections.items.filter(({ state }) => state !== 'closed');
  if (options.json) {
    const report = { ...gateway, connections, sessions: { ...gateway.sessions, items: sessions } };
    process.stdout.write(`${JSON.stringify(report, undefined, 2)}\n`);
    return;
  }
  const { version, pid, now, startedAt, memoryBytes, servers, url, needsToken, configProblem } = gateway;
  const problems = servers.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}`.split('\n') : []));
  if (configProblem) problems.push(`The old config stays in use. ${configProblem}`);
  const connectionRows = connections.map((each) => [
    `${each.id}`,
    each.server,
    `${each.pid ?? '-'}`,
    each.retired ? `${each.state}, retired` : each.state,
    mebibytes(each.memoryBytes),
    holdersOf(each, sessions, now),
  ]);
  const sections = [
    [
      `Moorage ${version}, process ${pid}, up ${age(now - startedAt)}, ${mebibytes(memoryBytes)}${gateway.isDraining ? ', draining' : ''}`,
      `Sessions: ${gateway.sessions.live} live, ${gateway.sessions.dormant} dormant`,
      `Console: ${consoleLink(options.url ?? url, needsToken && process.stdout.isTTY ? operatorToken() : undefined)}`,
    ],
    servers.length > 0
      ? table([
          ['SERVER', 'STATE', 'MODE', 'CONNECTIONS', 'CALLS', 'WAITING', 'MEMORY'],
          ...servers.map(serverRow),
        ])
      : [],
    connections.length > 0
      ? table([['CONNECTION', 'SERVER', 'PID', 'STATE', 'MEMORY', 'HELD BY'], ...connectionRows])
      : [],
    problems,
  ];
  printLines(
    sections
      .filter((lines) => lines.length > 0)
      .flatMap((lines) => ['', ...lines])
      .slice(1),
  );
}
