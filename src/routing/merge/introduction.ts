import { type JsonObject, objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { expectResult } from '../../message/read.js';
import {
  discoverResult,
  initializeResult,
  introductionIn,
  type ServerIntroduction,
} from '../bridge/introductions.js';
import { MOORAGE_INFO } from '../handshake.js';
import type { Member } from './member.js';
import { survey } from './survey.js';

/** `initialize` needs only instructions from the members, so it waits less than a list does. */
const INITIALIZE_PATIENCE_MS = 1000;

/** A member that is slow now, or is added later, may bring any of these. */
const ALWAYS_OFFERED = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

function merged(parts: readonly { member: Member; value: ServerIntroduction }[]): ServerIntroduction {
  const offered = parts.map(({ value }) => objectIn(value.capabilities));
  const capabilities: JsonObject = { ...ALWAYS_OFFERED, tasks: offered.find(({ tasks }) => tasks)?.tasks };
  const extensions = Object.assign({}, ...offered.map(({ extensions }) => objectIn(extensions)));
  if (Object.keys(extensions).length > 0) capabilities.extensions = extensions;
  const instructions = parts
    .filter(({ value }) => typeof value.instructions === 'string' && value.instructions !== '')
    .map(({ member, value }) => `# For names that begin with ${member.prefix}__\n\n${value.instructions}`);
  return { capabilities, serverInfo: MOORAGE_INFO, instructions: instructions.join('\n\n') || undefined };
}

/** Passes `initialize` or `server/discover` to every member, and answers it for all. */
export async function introduce(
  members: readonly Member[],
  request: Message,
  patience: number,
): Promise<Message> {
  const isLegacy = request.method === 'initialize';
  const ask = async (member: Member): Promise<ServerIntroduction> =>
    introductionIn(expectResult(await member.ask(request)));
  const { answers } = await (isLegacy
    ? survey(members, Math.min(patience, INITIALIZE_PATIENCE_MS), ask)
    : survey(members, patience, ask, () => {}));
  return isLegacy ? initializeResult(request, merged(answers)) : discoverResult(merged(answers));
}
