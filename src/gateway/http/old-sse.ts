import type { Core } from '../../session/core.js';
import type { Session } from '../../session/session.js';
import { SessionOwner } from '../auth/session-owner.js';
import { admit } from '../limits/admission.js';
import { queryOf } from '../paths.js';
import type { Replicas } from '../replicas.js';
import { findSession, openSession, type Visit } from '../visit.js';
import { accepted } from './accepted.js';
import { readBody } from './body.js';
import { keepsUp } from './keeps-up.js';
import type { OpenResponses } from './open-responses.js';
import { refuse } from './refusal.js';
import { HttpResponder, type ResponseStyle } from './responder.js';

/** The stream cannot be opened again with a new token, so its client gets `sessionTimeout` to post with one. */
function passOf({ principal, endpoint }: Session): ResponseStyle['pass'] {
  if (!(principal instanceof SessionOwner)) return undefined;
  return {
    get validUntil() {
      return principal.credential.validUntil + endpoint.settings.sessionTimeout;
    },
  };
}

/** The front for the 2024-11-05 transport: a GET opens the session and carries all that it hears; POSTs speak. */
export class OldSseFront {
  constructor(
    private readonly core: Core,
    private readonly responses: OpenResponses,
    private readonly replicas: Replicas | undefined,
  ) {}

  handle(visit: Visit): void {
    const { req, res } = visit;
    if (req.method === 'GET') this.get(visit);
    else if (req.method === 'POST') this.post(visit);
    else refuse(res, 405, 'Use GET or POST', { headers: { Allow: 'GET, POST' } });
  }

  private get(visit: Visit): void {
    const session = admit(visit, [], true) && openSession(this.core, visit, 'sse');
    if (!session) return;
    const responder = new HttpResponder(visit.res, this.responses, {
      era: 'old-sse',
      canStream: true,
      pass: passOf(session),
    });
    const [path] = (visit.req.url as string).split('?');
    responder.writeEvent(`event: endpoint\ndata: ${path}?sessionId=${session.id}\n\n`);
    const attachment = session.listen(responder);
    // This transport has no way back to a session, so a grace would keep a process for nobody.
    responder.follow({ drained: () => attachment.drained(), dropped: () => session.end('client') });
  }

  private post(visit: Visit): void {
    const { req, res, endpoint } = visit;
    const id = queryOf(req).get('sessionId');
    if (!id) {
      refuse(res, 405, 'Open a stream with GET, and post to the URL that it names', {
        headers: { Allow: 'GET' },
      });
      return;
    }
    readBody(visit, endpoint.settings.maxMessageBytes, (body) => {
      const deliver = (): void => {
        const session = findSession(this.core, visit, 'sse', id);
        const messages = Array.isArray(body) ? body : [body];
        if (!session || !keepsUp(session, messages, res) || !admit(visit, messages, false)) return;
        session.receive(messages);
        accepted(res);
      };
      if (this.replicas) this.replicas.oldSse(visit, id, body, deliver);
      else deliver();
    });
  }
}
