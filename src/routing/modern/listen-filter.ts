// The vocabulary of `subscriptions/listen`, for everything that makes, relays or imitates one.
import { notification, result } from '../../message/build.js';
import type { Bytes } from '../../message/bytes.js';
import { withParams, withResult } from '../../message/edit.js';
import { LISTS, META } from '../../message/era.js';
import { type JsonObject, objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';

export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
export const RESOURCE_UPDATED = 'notifications/resources/updated';

const LIST_KINDS = ['tools', 'prompts', 'resources'] as const;

export const LIST_CHANGES: readonly Message[] = LIST_KINDS.map((kind) =>
  notification(`notifications/${kind}/list_changed`),
);

/** An update may name a part of what was subscribed to, such as a file in a folder. */
function isWithin(updated: string, subscribed: string): boolean {
  if (!updated.startsWith(subscribed)) return false;
  return updated === subscribed || /[/?#]/.test(updated.slice(subscribed.length - 1, subscribed.length + 1));
}

/** The notification that says that this list has changed. */
export function listChangeOf(method: string): Message | undefined {
  return LIST_CHANGES.find((change) => change.method.includes(`/${LISTS.get(method)?.capability}/`));
}

/** Which notifications a listen asks for, or was granted. */
export class ListenFilter {
  constructor(
    readonly lists: readonly (typeof LIST_KINDS)[number][],
    readonly uris: readonly string[],
  ) {}

  /** From a listen request or its acknowledgment. */
  static of(message: Message): ListenFilter {
    const json = objectIn(message.params.notifications);
    const uris: unknown[] = Array.isArray(json.resourceSubscriptions) ? json.resourceSubscriptions : [];
    return new ListenFilter(
      LIST_KINDS.filter((kind) => json[`${kind}ListChanged`] === true),
      [...new Set(uris.filter((uri) => typeof uri === 'string'))],
    );
  }

  static readonly EVERY_LIST = new ListenFilter(LIST_KINDS, []);

  get isEmpty(): boolean {
    return this.lists.length === 0 && this.uris.length === 0;
  }

  get listChanges(): Message[] {
    return this.lists.map((kind) => LIST_CHANGES[LIST_KINDS.indexOf(kind)] as Message);
  }

  /** What tells a client to look again at everything that it listens to, after a gap in which it may have changed. */
  get catchUp(): Message[] {
    return [...this.listChanges, ...this.uris.map((uri) => notification(RESOURCE_UPDATED, { uri }))];
  }

  get acknowledgment(): Message {
    return notification(ACKNOWLEDGED, { notifications: this.toJSON() });
  }

  withUris(uris: readonly string[]): ListenFilter {
    return new ListenFilter(this.lists, uris);
  }

  /** The part that a server with these capabilities can give. */
  within(capabilities: unknown): ListenFilter {
    const offered = objectIn(capabilities);
    return new ListenFilter(
      this.lists.filter((kind) => objectIn(offered[kind]).listChanged === true),
      objectIn(offered.resources).subscribe === true ? this.uris : [],
    );
  }

  wants({ method, params }: Message): boolean {
    if (method !== RESOURCE_UPDATED) return this.listChanges.some((change) => change.method === method);
    return this.uris.some((uri) => isWithin(String(params.uri), uri));
  }

  toJSON(): JsonObject {
    return {
      ...Object.fromEntries(this.lists.map((kind) => [`${kind}ListChanged`, true])),
      ...(this.uris.length > 0 && { resourceSubscriptions: this.uris }),
    };
  }
}

/** Marks a message as part of the listen whose request had this id. */
export function onListen(message: Message, id: Bytes): Message {
  return (message.isResponse ? withResult : withParams)(message, ['_meta'], { [META.subscriptionId]: id });
}

/** The response that ends a listen gracefully. */
export function endOfListen(id: Bytes): Message {
  return onListen(result({ resultType: 'complete' }), id);
}
