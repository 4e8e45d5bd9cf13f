// Finds the member that a name or a URI of the merged endpoint belongs to.

import { requestLike } from '../../message/build.js';
import type { Message } from '../../message/message.js';
import { mergedList } from './lists.js';
import type { Member } from './member.js';
import type { Merge } from './merge.js';
import { mayBeShortened, splitAlias, splitName } from './names.js';
import { survey } from './survey.js';

export interface Address {
  readonly member: Member;
  /** The name or URI that the member itself knows. */
  readonly own: string;
}

/** A promise only when something must first be asked. */
export type Found = Address | undefined | Promise<Address | undefined>;

export function findName(merge: Merge, kind: 'tools' | 'prompts', merged: unknown, model: Message): Found {
  const parts = splitName(merged);
  const member = parts && merge.member(parts.prefix);
  if (!member) return undefined;
  if (!mayBeShortened(merged as string)) return { member, own: parts.name };
  const known = (): string | undefined => merge.directory.originalName(kind, merged as string);
  const address = (): Address => ({ member, own: known() ?? parts.name });
  return known() ? address() : mergedList(merge, model, `${kind}/list`).then(address);
}

export function findUri(merge: Merge, uri: unknown, model: Message): Found {
  if (typeof uri !== 'string') return undefined;
  const alias = splitAlias(uri);
  const member = merge.member(alias?.prefix ?? merge.directory.ownerOf(uri));
  if (member || alias) return member && { member, own: alias?.uri ?? uri };
  return search(merge, uri, model);
}

/** A tool may link to a resource that no list shows. Then the first server that can read it has it. */
async function search(merge: Merge, uri: string, model: Message): Promise<Address | undefined> {
  const { directory } = merge;
  await Promise.all(
    ['resources/list', 'resources/templates/list'].map((method) => mergedList(merge, model, method)),
  );
  const owner = merge.member(directory.ownerOf(uri));
  if (owner) return { member: owner, own: uri };
  const neighbours = directory.neighboursOf(uri);
  const candidates = merge.members().filter(({ prefix }) => neighbours.size === 0 || neighbours.has(prefix));
  let [member] = candidates;
  if (candidates.length > 1) {
    const read = requestLike(model, 'resources/read', { uri });
    const { answers } = await survey(candidates, merge.endpoint.patience, (each) => each.ask(read));
    member = answers.find(({ value }) => value.kind === 'result')?.member;
  }
  return member && { member, own: uri };
}
