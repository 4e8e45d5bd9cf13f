import { readMessage } from '../../src/message/read.js';

const encode = (message) => readMessage(JSON.stringify({ jsonrpc: '2.0', ...message }));

/** The client's end of one stream. */
class Reader {
  resumable = true;
  canStream = true;
  isOpen = true;
  isStalled = false;
  wasDropped = false;
  lastEventId = undefined;
  attachment = undefined;

  constructor(private client) {}

  write(bytes, eventId) {
    this.lastEventId = eventId ?? this.lastEventId;
    if (bytes) this.client.hear(JSON.parse(bytes));
    return !this.isStalled;
  }

  reply(responses) {
    for (const bytes of responses) this.write(bytes);
    this.end();
  }

  end() {
    if (this.isOpen) this.client.lastSeen = performance.now();
    this.isOpen = false;
  }

  drop() {
    this.wasDropped = true;
    this.end();
    this.attachment.dropped();
  }

  read() {
    this.isStalled = false;
    this.attachment.drained();
  }
}

/** Uses a session as the Streamable HTTP front does, and keeps its own record of when it was there. */
export class SessionClient {
  readers = [];
  lastSeen = performance.now();
  hasLeft = false;
  gapNotices = 0;
  #nextId = 1;
  #calls = new Map();

  constructor(
    private world,
    public session,
    public name,
  ) {
    this.post('initialize', { protocolVersion: '2025-11-25', capabilities: { roots: {} } });
  }

  get openReaders() {
    return this.readers.filter(({ isOpen }) => isOpen);
  }

  get awayFor() {
    return this.openReaders.length > 0 ? 0 : performance.now() - this.lastSeen;
  }

  post(method, params, call) {
    const id = this.#nextId++;
    const reader = this.#open();
    if (call) {
      this.#calls.set(id, call);
      call.expectsOutcome = () => !reader.wasDropped && !this.hasLeft && !call.isCancelled;
      call.cancel = () => this.#tell({ method: 'notifications/cancelled', params: { requestId: id } });
    }
    const _meta = { progressToken: id };
    reader.attachment = this.session.exchange([encode({ id, method, params: { ...params, _meta } })], reader);
  }

  listen() {
    const reader = this.#open();
    reader.attachment = this.session.listen(reader);
  }

  resume(dropped) {
    const reader = this.#open();
    reader.lastEventId = dropped.lastEventId;
    dropped.lastEventId = undefined;
    reader.attachment = this.session.resume(reader.lastEventId, reader);
    if (typeof reader.attachment === 'string') reader.end();
  }

  leave() {
    this.hasLeft = true;
    this.session.end('client');
  }

  hear({ id, method, params, result, error }) {
    const { world } = this;
    if (method === undefined) {
      const call = this.#calls.get(id);
      if (call) world.settled(call, result, error && { ...error, ...error.data });
    } else if (params?.logger === 'moorage') {
      if (/dropped/.test(params.data)) this.gapNotices++;
    } else if (method === 'notifications/progress') {
      world.progressed(this.#calls.get(params.progressToken), params, this.gapNotices);
    } else {
      world.heard(this.name, params);
    }
  }

  #tell(message) {
    if (this.session.state === 'ended') return;
    this.lastSeen = performance.now();
    this.session.receive([encode(message)]);
  }

  #open() {
    const reader = new Reader(this);
    this.readers.push(reader);
    return reader;
  }
}
