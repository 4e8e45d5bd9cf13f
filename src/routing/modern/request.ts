import { MoorageError } from '../../errors.js';
import { invalidParams, methodNotFound, rpcError } from '../../message/build.js';
import { META, MODERN_VERSION, metaOf } from '../../message/era.js';
import { isObject } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { UNSUPPORTED_VERSION } from '../../message/rpc-codes.js';
import { handshakeFor } from '../bridge/introductions.js';
import { type Caller, type Cancellable, Relay, SETTLED, settle, turnAway } from '../channel.js';
import type { Client } from '../endpoint.js';
import { afterward } from '../errand.js';
import type { Server } from '../server.js';
import { Listen } from './listen.js';
import { ListenFilter } from './listen-filter.js';
import type { ModernRoutes } from './routes.js';

const LEGACY_ONLY = new Set([
  'initialize',
  'ping',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
]);

/** One start may show that the server is slow, and the next that it is legacy after all. */
const MAX_TRIES = 3;
const MAX_LISTEN_URIS = 1000;

/** The error for a modern request that no server need see. */
export function malformed(request: Message): Message | undefined {
  const meta = metaOf(request);
  const requested = meta[META.version];
  if (typeof requested !== 'string') return invalidParams(`_meta needs "${META.version}", a string`);
  if (requested !== MODERN_VERSION) {
    const data = { supported: [MODERN_VERSION], requested };
    return rpcError({ code: UNSUPPORTED_VERSION, message: 'Unsupported protocol version', data });
  }
  if (!isObject(meta[META.capabilities]))
    return invalidParams(`_meta needs "${META.capabilities}", an object`);
  if (request.method === 'subscriptions/listen' && ListenFilter.of(request).uris.length > MAX_LISTEN_URIS)
    return invalidParams(`A listen may name at most ${MAX_LISTEN_URIS} resources`);
  return LEGACY_ONLY.has(request.method) ? methodNotFound(request.method) : undefined;
}

/** A legacy server may keep state, so requests that name no client must not meet in an isolated one. */
export function sessionRequired(server: Server, client: Client): MoorageError | undefined {
  const { name, settings, habits } = server;
  if (!client.isSessionless || client.scope !== undefined) return undefined;
  if (settings.mode !== 'isolated' || !habits.lacksModern) return undefined;
  return new MoorageError(
    'SESSION_REQUIRED',
    `Server "${name}" speaks only the legacy protocol, and gives each client its own connection. Send initialize ` +
      'to get a session, name your client in a Moorage-Scope header, or set "mode": "shared" for this server.',
  );
}

/** One modern request on its way, directly or over the bridge. Which of the two may take a start to find out. */
class ModernRequest extends Relay implements Cancellable {
  private current: Cancellable = SETTLED;
  private tries = 0;

  constructor(
    private readonly routes: ModernRoutes,
    private readonly client: Client,
    private readonly message: Message,
    caller: Caller,
  ) {
    super(caller);
  }

  send(): this {
    const attempt = ++this.tries;
    const sent = this.dispatch();
    if (attempt === this.tries) this.current = sent;
    return this;
  }

  override fail(error: MoorageError): void {
    if (error.code === 'WRONG_ERA' && this.tries < MAX_TRIES) this.send();
    else super.fail(error);
  }

  cancel(reason: string): boolean {
    return this.current.cancel(reason);
  }

  private dispatch(): Cancellable {
    const { routes, client, message } = this;
    const { server } = routes;
    // A reload forgets the server's era, but not the calls that are parked on its old connections.
    if (!server.habits.lacksModern && !server.parked.issued(message.params.requestState)) {
      if (message.method === 'subscriptions/listen')
        return new Listen(() => routes.route(client), server, message, this).start();
      const route = routes.route(client);
      const call = route.request(message, this);
      route.checkVacant();
      return call;
    }
    const refusal = sessionRequired(server, client);
    // A server that is merely broken fails with its own cause, and sends no client back to the legacy era.
    if (refusal && server.habits.isInDoubt)
      return afterward(server.habits.settleDoubt(client), this.caller, () => this.dispatch());
    if (refusal) return turnAway(this.caller, refusal);
    if (message.method.startsWith('tasks/')) return settle(this.caller, methodNotFound(message.method));
    const resumed = server.parked.resume(client, message, this.caller);
    if (resumed) return resumed;
    const handshake = handshakeFor(message);
    if (typeof handshake === 'string') return settle(this.caller, invalidParams(handshake));
    return routes.bridge(client, handshake).request(message, this.caller);
  }
}

export function sendModern(
  routes: ModernRoutes,
  client: Client,
  message: Message,
  caller: Caller,
): Cancellable {
  const error = malformed(message);
  if (error) return settle(caller, error);
  const send = (request: Message, to: Caller): Cancellable =>
    new ModernRequest(routes, client, request, to).send();
  if (!caller.headers || message.method !== 'tools/call') return send(message, caller);
  // A parked call was checked with these arguments, and could expire while its retry waited for a list.
  if (routes.server.parked.issued(message.params.requestState)) return send(message, caller);
  return routes.server.habits.headerCheck.check(message, caller, send);
}
