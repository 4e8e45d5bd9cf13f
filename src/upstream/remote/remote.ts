import { STATUS_CODES } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import type { ServerDefinition, UrlTarget } from '../../config/types.js';
import { HttpError, MoorageError } from '../../errors.js';
import { type Bytes, toText } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { readFromServer } from '../../message/read.js';
import { VERSION } from '../../version.js';
import type { LinkListener } from '../link.js';
import { type Authorizer, authorizerFor, type LoginContext } from '../oauth/authorizer.js';
import { Secrets } from '../secrets.js';
import { Flow } from './flow.js';
import { Network } from './network.js';

/** The protocol decides these, so a config cannot. */
const OWN_HEADER =
  /^(accept|content-(type|length)|last-event-id|mcp-(session-id|protocol-version|method|name))$/;
/** Statuses by which a server or a proxy turns a request away without running it. */
const REFUSALS = [400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 421, 426, 429, 431];
const EXCERPT_LENGTH = 300;
/** Some hosts put a key in the path; none is shorter than this. */
const SHORTEST_KEY = 16;

/** Puts an unknown outcome into words, since a model often sees nothing but the message. */
export function spelledOut(error: MoorageError): MoorageError {
  const { outcome, code, message } = error;
  if (outcome !== 'unknown') return error;
  const text = `${message.replace(/\.$/, '')}. The request may or may not have run`;
  return error instanceof HttpError
    ? new HttpError(error.status, text, { outcome })
    : new MoorageError(code, text, { outcome });
}

/** What every request of one link shares: the server's address and credentials, and the words for its failures. */
export class Remote {
  readonly url: URL;
  readonly maxMessageBytes: number;
  readonly network: Network;
  readonly flow = new Flow();
  readonly authorizer: Authorizer | undefined;
  /** The configured headers but `Authorization`: names and values, alternating. */
  readonly headers: readonly string[];
  /** The configured `Authorization` value, sent while the authorizer has none. */
  readonly authorization: string | undefined;
  /** The latest secrets that are not in the config, so that an echo of them is masked too. */
  readonly issued = { authorization: '', session: '' };
  private readonly subject: string;

  constructor(
    definition: ServerDefinition,
    target: UrlTarget,
    public listener: LinkListener,
    login: LoginContext,
  ) {
    this.subject = `Server "${definition.name}"`;
    this.url = new URL(target.url);
    this.maxMessageBytes = definition.settings.maxMessageBytes;
    this.network = new Network(definition.name, target);
    this.authorizer = authorizerFor(definition, login);

    const headers = new Map([['user-agent', `moorage/${VERSION}`]]);
    const { username, password } = this.url;
    if (username || password) {
      const pair = Buffer.from(percentDecode(`${username}:${password}`));
      headers.set('authorization', `Basic ${pair.toString('base64')}`);
    }
    for (const [name, value] of Object.entries(target.headers)) headers.set(name.toLowerCase(), value);
    this.authorization = headers.get('authorization');
    this.headers = [...headers].filter(([name]) => name !== 'authorization' && !OWN_HEADER.test(name)).flat();
  }

  /** The messages in a body or an event; undefined if it is not JSON-RPC. */
  read(bytes: Bytes): Message[] | undefined {
    try {
      const read = readFromServer(bytes);
      return Array.isArray(read) ? read : [read];
    } catch {
      return undefined;
    }
  }

  /** The messages in an event. One that is not JSON-RPC goes to the log. */
  readEvent(data: Bytes): Message[] {
    const messages = this.read(data);
    if (!messages) this.log(`sent an event that is not JSON-RPC${this.excerpt(data)}`);
    return messages ?? [];
  }

  /** `what` continues a sentence that starts with the server's name. */
  say(what: string): string {
    return `${this.subject} ${what}`;
  }

  log(what: string): void {
    this.listener.log(this.say(what), 'protocol');
  }

  lost(how: string): MoorageError {
    const text = this.say(`${how} before it answered`);
    return new MoorageError('CONNECTION_LOST', text, { outcome: 'unknown' });
  }

  tooLarge(): MoorageError {
    const text = this.say(`sent a message larger than maxMessageBytes (${this.maxMessageBytes})`);
    return new MoorageError('MESSAGE_TOO_LARGE', text, { outcome: 'answered' });
  }

  httpError(status: number, body: Bytes): HttpError {
    const text = `answered HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();
    const detail = `${status < 300 ? ' with no MCP response' : ''}${this.excerpt(body)}`;
    const outcome = REFUSALS.includes(status) ? 'not-sent' : 'unknown';
    return new HttpError(status, this.say(text + detail), { outcome });
  }

  /** The start of what a server sent, after a colon, on one line and without secrets. Nothing of a web page. */
  private excerpt(bytes: Bytes): string {
    const secrets = this.secrets();
    const start = toText(bytes.slice(0, 4 * (EXCERPT_LENGTH + secrets.reach)) as Bytes);
    const { masked } = secrets.maskStart(start, EXCERPT_LENGTH);
    const line = masked.replace(/[\s\p{Cc}]+/gu, ' ').trim();
    return line === '' || line.startsWith('<') ? '' : `: ${line}`;
  }

  secrets(): Secrets {
    const { search, searchParams, password, pathname } = this.url;
    const values = [
      ...this.headers.filter((_, index) => index % 2 === 1),
      ...Object.values(this.issued),
      ...[this.authorization ?? '', percentDecode(password), search.slice(1), ...searchParams.values()],
      ...pathname.split('/').filter((segment) => segment.length >= SHORTEST_KEY),
    ];
    return new Secrets(Object.fromEntries(values.map((value, index) => [`SECRET_${index}`, value])), []);
  }
}
