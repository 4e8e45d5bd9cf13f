import { existsSync, readFileSync } from 'node:fs';
import writeFile from 'write-file-atomic';
import { table } from '../terminal.js';
import type { Change } from './change.js';
import { ClientFile } from './client-file.js';
import type { Client } from './clients.js';
import type { Launcher } from './launcher.js';
import { mentionsIn } from './mentions.js';
import { SectionPlan } from './section.js';
import {
  backUp,
  configText,
  digestOf,
  type Move,
  RECEIPT_VERSION,
  type Receipt,
  readReceipt,
  receiptPath,
  serversIn,
  writeJson,
  writePrivate,
} from './store.js';

export interface Adoption {
  readonly client: Client;
  readonly path: string;
  readonly isProject: boolean;
  readonly keepNames: boolean;
  readonly launcher: Launcher;
}

/** A project's server overrides the user's of the same name, and is approved under that name. */
const projectTie = (): string => 'it belongs to a project';

function planSections(adoption: Adoption, file: ClientFile, earlier: readonly Move[]): SectionPlan[] {
  const { client, isProject, keepNames, launcher } = adoption;
  const context = { client, file, launcher, earlier, tieOf: projectTie };
  if (isProject) return [new SectionPlan([client.section], context)];

  const isMentioned = mentionsIn(file.root, client);
  const tieOf = (name: string): string | undefined => {
    if (keepNames) return '--keep-names';
    return isMentioned(name) ? 'a rule or a project refers to it' : undefined;
  };
  // Claude Code keeps each project's private servers in the user's file.
  const projects = [...file.entries(['projects']).keys()].map((folder) => [
    'projects',
    folder,
    client.section,
  ]);
  return [
    new SectionPlan([client.section], { ...context, tieOf }),
    ...projects.map((section) => new SectionPlan(section, context)),
  ];
}

function describe({ section, rows }: SectionPlan): string[] {
  if (section.length === 1 || rows.length === 0) return table(rows);
  return [`In ${section[1]}:`, ...table(rows).map((line) => `  ${line}`)];
}

function warnings({ client, isProject }: Adoption, moves: readonly Move[]): string[] {
  if (isProject) return ['Warning: the file will hold paths of this machine. Do not commit the change.'];
  if (moves.every(({ variables }) => variables)) return [];
  const switches = ` Servers and tools that were switched off in ${client.title}'s own settings come back on.`;
  return [
    `Warning: tool names change, so saved approvals no longer apply.${client.hidesSwitches ? switches : ''}`,
    'To avoid that, add --keep-names.',
  ];
}

/** The new text of each of Moorage's configs that gains a server, and the earlier moves that still hold. */
function planConfigs(
  client: Client,
  plans: readonly SectionPlan[],
  earlier: readonly Move[],
): [Map<string, string>, Move[]] {
  const texts = new Map<string, string>();
  let kept = [...earlier];
  for (const plan of plans) {
    for (const config of new Set(plan.moves.map((move) => move.config))) {
      const servers = serversIn(config, plan.moves);
      // A config that the client no longer names starts afresh, or its old servers would come back.
      const isInUse = plan.uses(config);
      texts.set(config, configText(client, config, servers, isInUse));
      kept = kept.filter((move) => move.config !== config || (isInUse && !servers.has(move.server)));
    }
  }
  return [texts, kept];
}

/** Moves the servers of one client's file to Moorage. */
export function adopt(adoption: Adoption): Change {
  const { client, path, launcher } = adoption;
  const file = new ClientFile(path);
  const receiptFile = receiptPath(client.id, path);
  const last = existsSync(receiptFile) ? readReceipt(receiptFile) : undefined;
  const plans = planSections(adoption, file, last?.moves ?? []);
  const lines = plans.flatMap(describe);
  const edits = plans.flatMap((plan) => plan.edits);
  if (edits.length === 0) return { lines };

  const text = file.edited(edits);
  const moves = plans.flatMap((plan) => plan.moves);
  const [configs, kept] = planConfigs(client, plans, last?.moves ?? []);

  // The client's file goes last, so that it works wherever this stops.
  const apply = (): void => {
    launcher.install();
    const backup = backUp(file);
    const isUntouched = last?.untouched?.digest === digestOf(file.text);
    const first = kept.length === 0 ? backup : isUntouched && last?.untouched?.backup;
    for (const [config, content] of configs) {
      if (existsSync(config)) backUp({ path: config, text: readFileSync(config, 'utf8') });
      writePrivate(config, content);
    }
    writeJson(receiptFile, {
      version: RECEIPT_VERSION,
      file: path,
      isProject: adoption.isProject,
      moves: [...kept, ...moves],
      ...(first && { untouched: { digest: digestOf(text), backup: first } }),
    } satisfies Receipt);
    file.checkUnchanged();
    writeFile.sync(path, text);
  };
  const places = [...configs.keys()].map((config) => `Servers go to ${config}`);
  return { lines: [...lines, ...places, ...warnings(adoption, moves)], apply };
}
