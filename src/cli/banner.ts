import type { Gateway } from '../gateway/index.js';
import { consoleLink, printable } from './terminal.js';

/** What `serve` prints once it listens. `problems` holds the reason for each server that cannot run. */
export function banner(
  gateway: Gateway,
  names: readonly string[],
  problems: ReadonlyMap<string, string>,
  isMerged: boolean,
): string {
  const all = [...new Set([...names, ...problems.keys()])];
  const width = Math.max(...all.map((name) => name.length));
  const lines = [`Moorage is listening on ${gateway.url}`, ''];
  for (const name of all) {
    const problem = problems.get(name);
    lines.push(`  ${name.padEnd(width)}  ${problem ? `unavailable: ${problem}` : gateway.urlOf(name)}`);
  }
  lines.push(
    `  ${''.padEnd(width)}  ${gateway.url}/mcp${isMerged ? ' (all of them, with names as SERVER__name)' : ''}`,
  );
  lines.push('');
  if (gateway.token === undefined) {
    lines.push('No token is needed (--no-auth): every program on this machine can use these servers.');
  } else {
    const source = process.env.MOORAGE_TOKEN?.trim()
      ? 'It is the value of MOORAGE_TOKEN.'
      : 'Print it with: moorage token';
    lines.push('Clients must send the header "Authorization: Bearer TOKEN".', source);
  }
  lines.push('', `Console: ${consoleLink(gateway.url, gateway.token)}`);
  if (gateway.whyNotDaemon) lines.push(`${gateway.whyNotDaemon}.`, `Commands need --url ${gateway.url}`);
  return `${lines.map(printable).join('\n')}\n`;
}
