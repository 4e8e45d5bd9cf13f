import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { existingOwnConfig } from '../config/home.js';
import { loadConfig, resolveConfig, type ServerDefinition } from '../config/index.js';
import { MoorageError } from '../errors.js';
import { hostAnchor } from '../time.js';
import { accountAt, isUnattended } from '../upstream/oauth/account.js';
import type { AuthorizeRequest } from '../upstream/oauth/hook.js';
import { logOut } from '../upstream/oauth/login.js';
import { answerIn } from '../upstream/oauth/loopback.js';
import { logInNow } from '../upstream/oauth/prompt.js';

export interface LoginOptions {
  readonly config?: string;
  readonly scope?: string;
  readonly principal?: string;
  readonly browser: boolean;
  readonly logout?: boolean;
}

/** Programs that take a URL as one argument, with no shell to read it. */
const OPENERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

function say(text: string): void {
  process.stdout.write(`${text}\n`);
}

function findServer(wanted: string, file: string | undefined): ServerDefinition {
  if (file === undefined && !/^https?:\/\//i.test(wanted)) {
    throw new MoorageError('INVALID_ARGUMENT', "Give the server's URL, or its name and --config FILE");
  }
  const name = file === undefined && URL.canParse(wanted) ? new URL(wanted).host : wanted;
  const { servers, unavailable } = resolveConfig(
    file === undefined ? { mcpServers: { [name]: { url: wanted } } } : loadConfig(file),
  );
  const server =
    servers.find((each) => each.name === name) ??
    servers.find(({ target }) => target.type === 'remote' && target.url === wanted);
  if (server) return server;
  const reason = unavailable.find((each) => each.name === name)?.reason;
  const names = servers.map((each) => each.name).join(', ');
  throw new MoorageError(
    'INVALID_ARGUMENT',
    reason ? `Server "${name}" is unavailable: ${reason}` : `${file} has no such server. It has: ${names}`,
  );
}

function openBrowser(url: string): void {
  const [command, ...args] = OPENERS[process.platform] ?? ['xdg-open'];
  // The address is printed too, so a machine without a browser loses nothing.
  spawn(command, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

/** Resolves with the address that the person pastes, and never if their browser arrives first. */
function askPerson({ url, signal }: AuthorizeRequest, browser: boolean): Promise<string> {
  say(`Open this page to log in:\n\n  ${url}\n`);
  say('If the browser is on another machine, it ends on a page that does not load. Paste that address here.');
  if (browser && process.stdout.isTTY && !process.env.SSH_CONNECTION) openBrowser(url);
  return new Promise((resolve) => {
    createInterface({ input: process.stdin, signal }).on('line', (line) => {
      const state = answerIn(line)?.get('state');
      if (state === new URL(url).searchParams.get('state')) resolve(line);
      else if (line.trim())
        say('That is not the end of this login. Paste the whole address, with "code=" in it.');
    });
    signal.addEventListener('abort', () => process.stdin.destroy());
  });
}

export async function login(wanted: string, options: LoginOptions): Promise<void> {
  const server = findServer(
    wanted,
    options.config ?? (URL.canParse(wanted) ? undefined : existingOwnConfig()),
  );
  const { name } = server;
  const account = accountAt(server, options.principal);
  if (!account) {
    throw new MoorageError(
      'INVALID_ARGUMENT',
      `Server "${name}" uses no OAuth: it has a command, credentials of its own, or "oauth": false`,
    );
  }
  if (options.logout) {
    if (!existsSync(account.file.path)) return say(`There is no login to ${name}.`);
    await logOut(account);
    return say(`Logged out of ${name}.`);
  }
  // Neither a login's sockets nor its wait keep a process alive.
  const keepAlive = hostAnchor();
  await logInNow(account, options.scope, {
    hook: (request) => askPerson(request, options.browser),
    onWait: () => say('Waiting for another login to this server to end.'),
  }).finally(() => clearInterval(keepAlive));
  say(`Logged in to ${name}${isUnattended(account) ? ' with its client credentials' : ''}.`);
}
