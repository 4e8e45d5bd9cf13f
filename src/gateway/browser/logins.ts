import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AuthChallenge } from '../../browser/wire.js';
import { MoorageError, messageOf } from '../../errors.js';
import type { Principal } from '../../routing/key.js';
import type { BrowserSession } from '../../session/browser-session.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import { type AuthorizeHook, type AuthorizeRequest, LOGIN_TIMEOUT } from '../../upstream/oauth/hook.js';
import { queryOf } from '../paths.js';
import type { Replicas } from '../replicas.js';

export const CALLBACK_PATH = '/oauth/callback';

const MAX_LOGINS = 1000;
const MAX_RETURN_LENGTH = 8192;
/** The callback's address holds the authorization code. */
const PRIVATE = { 'Cache-Control': 'no-store', 'Referrer-Policy': 'no-referrer' };

interface Login extends Pick<AuthorizeRequest, 'finish' | 'principal'> {
  readonly timer: Timer;
  returnTo?: string;
}

/** The gateway as this request addressed it. Its Host has passed the access check. */
function gatewayOrigin({ headers, socket }: IncomingMessage): string {
  const { host, origin, 'x-forwarded-proto': proto } = headers;
  const isSecure = 'encrypted' in socket || origin === `https://${host}` || proto === 'https';
  return isSecure ? `https://${host}` : `http://${host}`;
}

function showText(res: ServerResponse, status: number, text: string): void {
  const type = { 'Content-Type': 'text/plain; charset=utf-8', 'X-Content-Type-Options': 'nosniff' };
  res.writeHead(status, { ...PRIVATE, ...type }).end(`${text}\n`);
}

/** The logins for which a page may have left. Each outlives its session, so that a slow person logs in only once. */
export class Logins {
  /** By `state`, oldest first. */
  private readonly open = new Map<string, Login>();
  private readonly challenges = new WeakMap<BrowserSession, AuthChallenge>();

  constructor(private readonly replicas: Replicas | undefined) {
    replicas?.findLoginsWith((state) => this.open.has(state));
  }

  challengeOf(session: BrowserSession): AuthChallenge | undefined {
    return this.challenges.get(session);
  }

  /** Puts the logins of the session that `req` opens to its page. */
  hookFor(req: IncomingMessage, session: () => BrowserSession): AuthorizeHook {
    const hook = (request: AuthorizeRequest): Promise<void> => this.ask(session(), request);
    return Object.assign(hook, { redirectUri: gatewayOrigin(req) + CALLBACK_PATH });
  }

  /** The callback redirects only to where the login's own principal has said, on the origin that it called from. */
  setReturn(req: IncomingMessage, principal: Principal | undefined, state: string, returnTo: string): void {
    const login = this.open.get(state);
    if (!login || login.principal !== principal?.name)
      throw new MoorageError('INVALID_ARGUMENT', 'This login is over, or never began');
    const url = returnTo.length > MAX_RETURN_LENGTH ? null : URL.parse(returnTo);
    const origin = req.headers.origin ?? gatewayOrigin(req);
    if (!url?.href.startsWith(`${origin}/`))
      throw new MoorageError(
        'INVALID_ARGUMENT',
        `"returnTo" must be a URL on the page's own origin, ${origin}`,
      );
    login.returnTo = url.href;
  }

  /** Anyone may come here, so a request without a known `state` changes nothing. */
  callback(req: IncomingMessage, res: ServerResponse): void {
    const params = queryOf(req);
    const finish = (): void => void this.finish(params, res);
    if (this.replicas) this.replicas.login({ req, res }, params.get('state') ?? '', undefined, finish);
    else finish();
  }

  private async finish(params: URLSearchParams, res: ServerResponse): Promise<void> {
    const login = this.take(params.get('state') ?? '');
    if (!login)
      return showText(res, 404, 'This login is over, or never began. Go back to the page and try again.');
    // The session that waits for the login hears of its failure too.
    const problem = await login.finish(params).then(() => undefined, messageOf);
    if (login.returnTo) res.writeHead(303, { ...PRIVATE, Location: login.returnTo }).end();
    else showText(res, problem ? 400 : 200, problem ?? 'You are logged in. You can close this page.');
  }

  private async ask(session: BrowserSession, request: AuthorizeRequest): Promise<void> {
    const { server, principal, url, signal, finish } = request;
    // A shared connection asks through the session that opened it, and uses the operator's login.
    if (session.isOver || principal !== session.principal?.name)
      throw new MoorageError(
        'LOGIN_REQUIRED',
        `Server "${server}" needs a login. Run "moorage login" for it`,
      );
    const state = new URL(url).searchParams.get('state') as string;
    if (this.open.size >= MAX_LOGINS) this.makeRoom(principal);
    this.open.set(state, {
      finish,
      principal,
      timer: housekeepingTimer(LOGIN_TIMEOUT, () => this.take(state)),
    });
    const challenge = { server, url, state };
    this.challenges.set(session, challenge);
    session.tell('auth_challenge', challenge);
    await once(signal, 'abort');
    if (this.challenges.get(session) !== challenge) return;
    this.challenges.delete(session);
    session.tell('auth_settled', {});
  }

  /** A principal pushes out its own oldest login before anyone else's. */
  private makeRoom(principal: string | undefined): void {
    const all = [...this.open];
    const [state] = all.find(([, login]) => login.principal === principal) ?? (all[0] as [string, Login]);
    this.take(state);
  }

  private take(state: string): Login | undefined {
    const login = this.open.get(state);
    this.open.delete(state);
    clearTimeout(login?.timer);
    return login;
  }
}
