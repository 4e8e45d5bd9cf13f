import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { refuse } from '../http/refusal.js';
import {
  type Hop,
  MISDIRECTED,
  PEER_HEADER,
  QUERY_PATH,
  type Query,
  REPLACED,
  VERDICT_HEADER,
} from './peer.js';

const MAX_QUERY_BYTES = 64 * 1024;

function verdict(res: ServerResponse, status: number): void {
  res.writeHead(status, [VERDICT_HEADER, '1', 'Content-Length', '0']).end();
}

/** Tells the sending replica that the request was not run here. */
export function decline(res: ServerResponse): void {
  verdict(res, MISDIRECTED);
}

/** Undefined for a request that came straight from a client. Only for one that has passed the gate. */
export function hopOf({ headers }: IncomingMessage): Hop | undefined {
  const pass = headers[PEER_HEADER] as string | undefined;
  return pass?.slice(pass.lastIndexOf(' ') + 1) as Hop | undefined;
}

/** Lets in the requests of replicas that have read this one's secret in the store, and answers their queries. */
export class PeerGate {
  private readonly pass: Buffer;

  constructor(
    private readonly id: string,
    secret: string,
    private readonly answer: (query: Query) => boolean,
  ) {
    this.pass = Buffer.from(`${id} ${secret} `);
  }

  /** True if the request has been answered. */
  intercept(req: IncomingMessage, res: ServerResponse): boolean {
    const pass = req.headers[PEER_HEADER] as string | undefined;
    if (pass === undefined) return false;
    const given = Buffer.from(pass).subarray(0, this.pass.length);
    if (given.length !== this.pass.length || !timingSafeEqual(given, this.pass)) {
      if (pass.startsWith(`${this.id} `)) refuse(res, 403, 'Only a replica may send Moorage-Peer');
      else verdict(res, REPLACED);
      return true;
    }
    if (req.url !== QUERY_PATH || !(Number(req.headers['content-length']) <= MAX_QUERY_BYTES)) return false;
    json(req)
      .then((query) => verdict(res, this.answer(query as Query) ? 200 : MISDIRECTED))
      .catch(() => refuse(res, 400, 'This is no query'));
    return true;
  }
}
