import { ServerError } from '../../errors.js';
import { rawResult, requestLike, warning } from '../../message/build.js';
import { type Bytes, encodeJson, jsonArray } from '../../message/bytes.js';
import { jsonObject } from '../../message/edit.js';
import { isModern, LISTS } from '../../message/era.js';
import type { Message } from '../../message/message.js';
import { METHOD_NOT_FOUND } from '../../message/rpc-codes.js';
import { mapAnswer } from '../channel.js';
import type { Send } from '../errand.js';
import { listChangeOf } from '../modern/listen-filter.js';
import type { Listing } from './directory.js';
import type { Merge } from './merge.js';
import { prefixOf } from './names.js';
import { survey } from './survey.js';

/** In a list's `_meta`: the reason for each server that is left out. */
const MISSING = 'moorage/unavailable';

/** Every page of every member's list, as one page. It also brings the client's directory up to date. */
export async function mergedList(merge: Merge, model: Message, method: string): Promise<Message> {
  const { key = 'tasks', capability } = LISTS.get(method) ?? {};
  const { endpoint, client, directory } = merge;
  const first = requestLike(model, method);
  const changed = listChangeOf(method);
  const { answers, missing } = await survey(
    merge.members(),
    endpoint.patience,
    (member) => {
      const { latestPages } = member.server.habits;
      const send: Send = (page, caller) =>
        member.send(
          page,
          mapAnswer(caller, (response) => latestPages.recognize(key, response)),
        );
      return member.errands.list(send, first).catch((error) => {
        if (error instanceof ServerError && error.rpcCode === METHOD_NOT_FOUND)
          return { entries: [], ttlMs: Infinity };
        throw error;
      });
    },
    () =>
      isModern(first) ? endpoint.listens.listsChanged() : changed && client.audience.notification(changed),
  );
  const listings = (): Listing[] =>
    answers.map(({ member: { prefix, server }, value }) => ({
      prefix,
      entries: server.habits.renaming.rename(key, prefix, value.entries),
    }));
  const entries = capability
    ? directory.record(key, listings(), Object.keys(missing).map(prefixOf))
    : answers.flatMap(({ value }) => value.entries);
  const members: [string, Bytes][] = [[key, jsonArray(entries)]];
  const reasons = Object.values(missing);
  if (reasons.length > 0) members.push(['_meta', encodeJson({ [MISSING]: missing })]);
  if (isModern(first)) {
    const ttlMs = Math.min(...answers.map(({ value }) => value.ttlMs), reasons.length > 0 ? 0 : Infinity);
    const hints = {
      resultType: 'complete',
      ttlMs: Number.isFinite(ttlMs) ? ttlMs : 0,
      cacheScope: 'private',
    };
    members.push(...Object.entries(hints).map(([name, value]): [string, Bytes] => [name, encodeJson(value)]));
  } else {
    for (const reason of reasons) client.audience.notification(warning(`Left out of ${method}: ${reason}`));
  }
  return rawResult(jsonObject(members));
}
