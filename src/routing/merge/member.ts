import { encodeJson } from '../../message/bytes.js';
import { mapList, setMembers, withParams } from '../../message/edit.js';
import type { Message } from '../../message/message.js';
import type { Audience, Caller, Cancellable, Channel, Question } from '../channel.js';
import type { Client } from '../endpoint.js';
import { Errands, type Send } from '../errand.js';
import { RESOURCE_UPDATED } from '../modern/listen-filter.js';
import { ObservedCall } from '../observed-call.js';
import type { Server } from '../server.js';
import { aliasOf } from './names.js';

/** One server, as one client of the merged endpoint has it. */
export class Member implements Audience {
  readonly channel: Channel;
  /** URIs that the client subscribed to by their alias, under which it expects their updates. */
  aliased: Set<string> | undefined;
  private own: Errands | undefined;

  constructor(
    readonly server: Server,
    readonly prefix: string,
    private readonly client: Client,
  ) {
    this.channel = server.open(client.isSessionless ? client : { ...client, audience: this }, true);
  }

  readonly send: Send = (message, caller) => this.channel.request(message, caller);

  /** Sends on the client's own request, which then counts as a call to this server. */
  forward(message: Message, caller: Caller, through: Caller = caller): Cancellable {
    if (caller instanceof ObservedCall) caller.wentTo(this.server, message);
    return this.send(message, through);
  }

  /** These may outlast the request that they were made for, so they have a limit of their own. */
  get errands(): Errands {
    this.own ??= new Errands(this, this.server.settings.startTimeout);
    return this.own;
  }

  ask(message: Message): Promise<Message> {
    return this.errands.ask(this.send, message);
  }

  cancelErrands(): void {
    this.own?.cancel('The client is gone');
    this.own = undefined;
  }

  /** The contents of a resource that the client read by its alias. */
  underAlias(response: Message, uri: string): Message {
    const alias = { uri: encodeJson(aliasOf(this.prefix, uri)) };
    return mapList(response, 'contents', (entry, parsed) =>
      parsed.uri === uri ? setMembers(entry, [], alias) : entry,
    );
  }

  /** A notification as the client should hear it. */
  outward(message: Message): Message {
    const { uri } = message.params;
    if (message.method !== RESOURCE_UPDATED || !this.aliased?.has(uri as string)) return message;
    return withParams(message, [], { uri: encodeJson(aliasOf(this.prefix, uri as string)) });
  }

  notification(message: Message): void {
    this.client.audience.notification(this.outward(message));
  }

  question(question: Question): void {
    this.client.audience.question(question);
  }
}
