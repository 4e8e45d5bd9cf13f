import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { TeamSettings } from '../../config/team.js';
import { MoorageError, messageOf, RPC_CODES } from '../../errors.js';
import { canonicalJson } from '../../message/json.js';
import type { Core } from '../../session/core.js';
import { readCaFile } from '../../upstream/remote/network.js';
import type { OpenResponses } from '../http/open-responses.js';
import { refuse } from '../http/refusal.js';
import { Accounts } from '../limits/accounts.js';
import type { Visitor } from '../visit.js';
import { challenge } from './challenge.js';
import type { Credential } from './credential.js';
import { Credentials } from './credentials.js';
import { Denial } from './policy.js';
import { applyRights } from './session-owner.js';

const BEARER = /^Bearer +/i;

/** A page's own `Authorization` may be taken by the site in front, so the browser API has a second header. */
function tokenIn({ headers, url }: IncomingMessage): string | undefined {
  const own = headers['x-mcp-remote-auth'] as string | undefined;
  const authorization = (own !== undefined && url?.startsWith('/api/') ? own : headers.authorization) ?? '';
  const scheme = BEARER.exec(authorization);
  return scheme ? authorization.slice(scheme[0].length) : undefined;
}

/** Throws if the config counts on checks that the gateway could not make. */
export function checkAuth({ tokens, oidc }: TeamSettings, hasToken: boolean): void {
  try {
    if (oidc?.caFile) readCaFile(oidc.caFile);
  } catch (error) {
    throw new MoorageError('CONFIG_INVALID', `"moorage.oidc.caFile" is unusable: ${messageOf(error)}`);
  }
  if (hasToken || !(tokens || oidc)) return;
  throw new MoorageError(
    'CONFIG_INVALID',
    `--no-auth lets everyone in as the operator, so it cannot go with "moorage.${oidc ? 'oidc' : 'tokens'}"`,
  );
}

/** Whether the visitor has this right. If not, the request is refused. */
export function requireRight({ res, principal }: Visitor, right: 'operator' | 'metrics'): boolean {
  if (!principal || principal.rights?.[right]) return true;
  refuse(res, 403, `This needs the "${right}" right`, { rpcCode: RPC_CODES.FORBIDDEN });
  return false;
}

/** Finds out who sends each request, and keeps that in step with the config. */
export class Gate {
  readonly accounts: Accounts;
  private readonly credentials: Credentials;
  private readonly operatorToken: Buffer | undefined;

  /** Without `operatorToken`, everyone is the operator. */
  constructor(
    private readonly core: Core,
    private readonly responses: OpenResponses,
    operatorToken: string | undefined,
  ) {
    this.accounts = new Accounts(core.config.gateway, core.servers.events);
    this.credentials = new Credentials(core.config.gateway, this.accounts);
    this.operatorToken = operatorToken === undefined ? undefined : Buffer.from(operatorToken);
    core.followers.push(({ gateway }) => {
      checkAuth(gateway, operatorToken !== undefined);
      return () => this.reload(gateway);
    });
  }

  /** Calls `next`, or refuses the request. `endpointPath` is that of an MCP endpoint, and else empty. */
  pass(
    req: IncomingMessage,
    res: ServerResponse,
    endpointPath: string,
    next: (visitor: Visitor) => void,
  ): void {
    const token = tokenIn(req);
    if (this.isOperator(token)) {
      next({ req, res, principal: undefined, account: this.accounts.total });
      return;
    }
    const found = token === undefined ? undefined : this.credentials.of(token);
    if (!(found instanceof Promise)) this.conclude(req, res, endpointPath, found, next);
    // A client that left meanwhile gets no `close` event, and would hold what it asked for for good.
    else void found.then((late) => req.socket.destroyed || this.conclude(req, res, endpointPath, late, next));
  }

  private isOperator(token: string | undefined): boolean {
    const { operatorToken } = this;
    if (!operatorToken) return true;
    return (
      token?.length === operatorToken.length && timingSafeEqual(Buffer.from(token, 'latin1'), operatorToken)
    );
  }

  private conclude(
    req: IncomingMessage,
    res: ServerResponse,
    endpointPath: string,
    found: Credential | Denial | undefined,
    next: (visitor: Visitor) => void,
  ): void {
    const outcome = found instanceof Denial ? found : (found?.denial(endpointPath) ?? found);
    if (!outcome || outcome instanceof Denial) {
      challenge(res, this.core.config.gateway, endpointPath, outcome);
      return;
    }
    const { account, rights } = outcome;
    if (rights) account.limits = rights.limits;
    next({ req, res, principal: outcome, account });
  }

  private reload(settings: TeamSettings): void {
    const whoGetsWhat = ({ publicUrl, tokens, oidc }: TeamSettings): string =>
      canonicalJson([publicUrl, tokens, oidc]);
    const isSame = whoGetsWhat(settings) === whoGetsWhat(this.credentials.policy.settings);
    this.accounts.reload(settings);
    this.credentials.reload(settings);
    if (isSame) return;
    applyRights(this.core);
    for (const stream of [...this.responses.streaming.members]) stream.checkExpiry();
  }
}
