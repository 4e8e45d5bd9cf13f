import type { Config, ServerConfig } from './config.js';

/** `moorage`, `moorage@1`, `moorage.cmd`, or the path of its script. */
const MOORAGE_PROGRAM = /(^|[\\/])moorage(@[^\\/]*|\.cmd)?$|[\\/]dist[\\/]cli[\\/]main\.js$/i;

/** Whether the entry runs `moorage connect`, directly or behind `npx`, `node` or a shell. */
export function runsConnect(command: string, args: readonly string[]): boolean {
  const words = [command, ...args].flatMap((word) => word.split(/\s+/));
  return words.some((word, index) => MOORAGE_PROGRAM.test(word) && words[index + 1] === 'connect');
}

function isAt(url: string, origin: string | undefined): boolean {
  return (
    URL.parse(url)?.origin.replace('//localhost', '//127.0.0.1') ===
    origin?.replace('//localhost', '//127.0.0.1')
  );
}

/** Leaves out the entries that lead back to Moorage, and would have it serve itself without end. */
export function withoutSelf(config: Config, ownOrigin?: string): Config {
  const isSelf = (server: ServerConfig): boolean =>
    'command' in server
      ? runsConnect(server.command, server.args ?? [])
      : 'url' in server && ownOrigin !== undefined && isAt(String(server.url), ownOrigin);
  const others = Object.entries(config.mcpServers).filter(([, server]) => !isSelf(server));
  return { ...config, mcpServers: Object.fromEntries(others) };
}
