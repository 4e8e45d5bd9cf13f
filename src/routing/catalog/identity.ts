// What an entry depends on, and what must stay out of its file.
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CommandTarget, ServerDefinition } from '../../config/types.js';
import { toText } from '../../message/bytes.js';
import { META, metaOf } from '../../message/era.js';
import { canonicalJson } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { childEnvironment } from '../../upstream/process/environment.js';
import { Secrets } from '../../upstream/secrets.js';
import { VERSION } from '../../version.js';
import type { Handshake } from '../handshake.js';
import type { Entry } from './entry.js';

/** Other files that a command line names, such as a database, may change with every call. */
const CODE_FILE = /\.([cm]?[jt]s|py|rb|php|sh|jar|dll)$/i;
/** Inherited variables that only tell one window or terminal from the next. With them, no entry would be found twice. */
const PER_WINDOW =
  /^(_|SHLVL|OLDPWD|WINDOWID|TMUX|STY|SSH_(CLIENT|CONNECTION)|WT_SESSION|VSCODE_\w+|GNOME_TERMINAL_\w+)$|_(PID|TTY|PANE|SESSION_ID|WINDOW_ID|SSE_PORT)$/;

function digest(value: unknown): string {
  return hash('sha256', canonicalJson(value));
}

/** Equal for clients that a server has no reason to tell different things: era, version and capabilities. */
export function variantOf(handshake: Handshake, request: Message): string {
  if (handshake.era === 'legacy') return handshake.fingerprint;
  const meta = metaOf(request);
  return digest([meta[META.version], meta[META.capabilities]]);
}

/** Everything that a process of one definition is started with, its credentials included. */
export class Launch {
  private readonly target: CommandTarget;
  private readonly env: Record<string, string>;
  private readonly cwd: string;
  private readonly digest: string;

  constructor(readonly definition: ServerDefinition) {
    const { inheritEnv, era } = definition.settings;
    this.target = definition.target as CommandTarget;
    const { env, hostEnv } = this.target;
    this.env = childEnvironment(env, inheritEnv, hostEnv);
    const telling = Object.entries(this.env).filter(([name]) => name in env || !PER_WINDOW.test(name));
    this.cwd = resolve(this.target.cwd ?? '');
    this.digest = digest([
      VERSION,
      this.target.command,
      this.target.args,
      Object.fromEntries(telling),
      this.cwd,
      era,
    ]);
  }

  keyOf(variant: string): string {
    return digest([this.digest, variant]);
  }

  /** Changes when the program or script that the command line names does, as when its author edits it. */
  stamp(): string {
    const { command, args } = this.target;
    const states = [command, ...args.filter((arg) => CODE_FILE.test(arg))].map((word) => {
      try {
        const stats = statSync(resolve(this.cwd, word), { throwIfNoEntry: false });
        return stats?.isFile() && [stats.size, stats.mtimeMs];
      } catch {
        // An argument need not be a path at all.
        return undefined;
      }
    });
    return digest(states);
  }

  /** A server may repeat its credentials, as in the URI of a database. */
  showsSecret({ answers }: Entry): boolean {
    const secrets = new Secrets(this.env, this.target.args);
    return [...answers.values()]
      .map(({ bytes }) => toText(bytes))
      .some((text) => secrets.mask(text) !== text);
  }
}
