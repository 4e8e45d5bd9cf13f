import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Dispatcher } from 'undici';
import { MoorageError, RPC_CODES } from '../../errors.js';
import { failure } from '../../message/build.js';
import { type Bytes, jsonArray } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { refuse } from '../http/refusal.js';
import type { Account } from '../limits/account.js';
import { type Hop, PEER_HEADER, type Peer, VERDICT_HEADER } from './peer.js';

const HOP_BY_HOP = new Set(['connection', 'keep-alive', 'transfer-encoding', 'upgrade', 'expect', 'te']);
const NEWLINE = 10;

const OWNER_LOST = new MoorageError(
  'CONNECTION_LOST',
  'The replica that had this request stopped before it answered. The request may have run.',
  { outcome: 'unknown' },
);

/** A client's request, read in full so that it can be offered to a second replica if the first turns it down. */
export interface Parcel {
  readonly req: IncomingMessage;
  readonly res: ServerResponse;
  /** Undefined on a route that needs no token. */
  readonly account: Account | undefined;
  readonly body: Bytes | Message | Message[] | undefined;
}

export function parcelOf({ req, res, account }: Omit<Parcel, 'body'>, body: Parcel['body']): Parcel {
  return { req, res, account, body };
}

export function messagesIn({ body }: Parcel): Message[] {
  return typeof body !== 'object' ? [] : Array.isArray(body) ? body : [body];
}

export function bytesIn(body: NonNullable<Parcel['body']>): Bytes {
  if (typeof body === 'string') return body;
  return Array.isArray(body) ? jsonArray(body.map(({ bytes }) => bytes)) : body.bytes;
}

export function isGone({ req, res }: Pick<Parcel, 'req' | 'res'>): boolean {
  return res.destroyed || req.socket.destroyed;
}

/** Calls `listener` when the client leaves. Returns the function that stops waiting for that. */
export function whenGone({ req, res }: Pick<Parcel, 'req' | 'res'>, listener: () => void): () => void {
  // A pipelined response hears of its socket's end only once its turn has come.
  const source = res.socket ? res : req.socket.setMaxListeners(0);
  source.once('close', listener);
  return () => void source.off('close', listener);
}

/** Whether the response is a stream with no end of its own. */
export function isStanding({ body }: Parcel): boolean {
  return body === undefined || (body as Message).method === 'subscriptions/listen';
}

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const kept: IncomingHttpHeaders = {};
  for (const name in headers) if (!HOP_BY_HOP.has(name)) kept[name] = headers[name];
  return kept;
}

/** The client's own credentials go along, and the peer checks them again. */
export function headersFor(req: IncomingMessage, peer: Peer, hop: Hop): IncomingHttpHeaders {
  const headers = endToEnd(req.headers);
  headers['content-length'] = undefined;
  headers[PEER_HEADER] = peer.pass(hop);
  return headers;
}

/** One request on its way to a peer, and the response on its way back. It has no time limit. */
export class Forward implements Dispatcher.DispatchHandler {
  private controller: Dispatcher.DispatchController | undefined;
  private state: 'unsent' | 'sent' | 'declined' | 'answering' | 'over' = 'unsent';
  private unwatch: (() => void) | undefined;
  private isStream = false;
  private endsMidEvent = false;

  /** `settled` is called once. It gets false only if the request provably did not run and the client has heard nothing. */
  constructor(
    private readonly parcel: Parcel,
    private readonly settled: (isHandled: boolean) => void,
  ) {}

  send(peer: Peer, hop: Hop): void {
    const { req, body } = this.parcel;
    this.unwatch = whenGone(this.parcel, this.stop);
    const options = {
      method: req.method as string,
      path: req.url as string,
      headers: headersFor(req, peer, hop),
      body: body === undefined ? null : Buffer.from(bytesIn(body), 'latin1'),
      idempotent: false,
    };
    peer.poolFor(isStanding(this.parcel)).dispatch(options, this);
  }

  /** Closes the forwarded request, which the peer takes as it would its client's leaving. */
  readonly stop = (): void => {
    if (this.state !== 'over') this.controller?.abort(OWNER_LOST);
  };

  /** Comes before the first byte is written. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (isGone(this.parcel)) this.stop();
    else this.state = 'sent';
  }

  onResponseStart(
    controller: Dispatcher.DispatchController,
    status: number,
    headers: IncomingHttpHeaders,
  ): void {
    if (headers[VERDICT_HEADER]) {
      this.state = 'declined';
      return;
    }
    const { res } = this.parcel;
    this.state = 'answering';
    this.isStream = headers['content-type'] === 'text/event-stream';
    res.writeHead(status, endToEnd(headers)).on('drain', () => controller.resume());
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.state !== 'answering') return;
    this.endsMidEvent = chunk.at(-1) !== NEWLINE || chunk.at(-2) !== NEWLINE;
    if (!this.parcel.res.write(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    const isHandled = this.state === 'answering';
    if (isHandled) this.parcel.res.end();
    this.finish(isHandled);
  }

  onResponseError(): void {
    const { req, res } = this.parcel;
    const mayHaveRun = this.state === 'answering' || (this.state === 'sent' && req.method !== 'GET');
    if (mayHaveRun && !res.destroyed) this.breakOff();
    this.finish(mayHaveRun);
  }

  private finish(isHandled: boolean): void {
    this.state = 'over';
    this.unwatch?.();
    this.settled(isHandled);
  }

  /** Each request gets an error under its id, with status 200: clients hang without one, and balancers repeat a 502. */
  private breakOff(): void {
    const { res, body } = this.parcel;
    const errors = messagesIn(this.parcel).flatMap(({ kind, id }) =>
      kind === 'request' ? failure(OWNER_LOST).withId(id).bytes : [],
    );
    if (this.state === 'sent') {
      if (errors.length === 0) refuse(res, 502, OWNER_LOST.message, { rpcCode: RPC_CODES.CONNECTION_LOST });
      else
        res
          .writeHead(200, { 'Content-Type': 'application/json' })
          .end(Array.isArray(body) ? jsonArray(errors) : errors[0], 'latin1');
    } else if (this.isStream && (errors.length > 0 || !this.endsMidEvent)) {
      const events = errors.map((bytes) => `event: message\ndata: ${bytes}\n\n`);
      res.end((this.endsMidEvent ? '\nevent: cut\n\n' : '') + events.join(''), 'latin1');
    } else {
      res.destroy();
    }
  }
}
