import { isDeepStrictEqual } from 'node:util';
import { isTable, type Table } from '../../config/fields.js';
import { unusedName } from '../../config/names.js';
import { prefixOf } from '../../routing/merge/names.js';
import type { ClientFile } from './client-file.js';
import type { Client } from './clients.js';
import type { Edit } from './edit/splice.js';
import type { Launcher } from './launcher.js';
import { isPointer, pointerFields, relaunched, type Target, targetOf, withFields } from './pointer.js';
import { assess, type Movable, splitEntry } from './server.js';
import { configPaths, type Move } from './store.js';

export interface SectionContext {
  readonly client: Client;
  readonly file: ClientFile;
  readonly launcher: Launcher;
  readonly earlier: readonly Move[];
  /** Why a server must keep its name, whatever its entry holds. */
  tieOf(name: string): string | undefined;
}

type Candidate = Movable & { readonly name: string; readonly original: Table };

/** What is to happen to one table of servers in a client's file. */
export class SectionPlan {
  /** Each entry's name, and what happens to it. */
  readonly rows: [string, string][] = [];
  readonly edits: Edit[] = [];
  readonly moves: Move[] = [];
  private readonly entries: Map<string, Table>;
  private readonly merged: string;
  private readonly named: string;

  constructor(
    readonly section: readonly string[],
    private readonly context: SectionContext,
  ) {
    const { client, file } = context;
    this.entries = file.entries(section);
    [this.merged, this.named] = configPaths(client.id, file.path, section);

    const candidates = [...this.entries].flatMap(([name, entry]) => this.consider(name, entry));
    const free = candidates.filter(({ tie }) => tie === undefined);
    // One entry for one server saves no process.
    const paysToMerge = this.pointerTo({ config: this.merged }) !== undefined || free.length > 1;
    if (paysToMerge && free.length > 0) this.merge(free);
    for (const candidate of candidates) if (!paysToMerge || candidate.tie) this.keepName(candidate);
  }

  /** The name of the client's entry that serves the target. */
  pointerTo({ config, server }: Target): string | undefined {
    return [...this.entries].find(([, entry]) => isDeepStrictEqual(targetOf(entry), { config, server }))?.[0];
  }

  uses(config: string): boolean {
    return [...this.entries.values()].some((entry) => targetOf(entry)?.config === config);
  }

  private consider(name: string, original: Table): Candidate[] {
    if (isPointer(original)) {
      this.refresh(name, original);
      return [];
    }
    const movable = assess(name, original, this.context.client);
    if (typeof movable === 'string') {
      this.rows.push([name, `stays: ${movable}`]);
      return [];
    }
    const isNameTaken =
      this.uses(this.merged) &&
      this.context.earlier.some(
        (move) =>
          move.config === this.merged && move.server === name && !isDeepStrictEqual(move.original, original),
      );
    const clash = isNameTaken ? 'Moorage has another server of this name' : undefined;
    return [{ ...movable, name, original, tie: this.context.tieOf(name) ?? movable.tie ?? clash }];
  }

  private refresh(name: string, pointer: Table): void {
    const isOurs = [this.merged, this.named].includes(targetOf(pointer)?.config ?? '');
    const entry = isOurs ? relaunched(pointer, this.context.launcher) : pointer;
    if (isDeepStrictEqual(entry, pointer)) {
      this.rows.push([name, 'runs Moorage already']);
    } else {
      this.rows.push([name, 'changes to run this installation of Moorage']);
      this.edits.push({ section: this.section, name, entry });
    }
  }

  private merge(candidates: readonly Candidate[]): void {
    const { section, merged: config } = this;
    const existing = this.pointerTo({ config });
    const pointer = existing ?? unusedName('moorage', (name) => this.entries.has(name));
    if (!existing) {
      // The new entry takes the form of its neighbours, which this version of the client accepts.
      const like = candidates.find(({ isRemote }) => !isRemote)?.original ?? {};
      const form = Object.entries(like).filter(([key]) => key === 'type' || key === 'source');
      const fields = pointerFields(this.context.launcher, { config });
      const entry = withFields(Object.fromEntries(form), fields, isTable(like.command));
      this.edits.push({ section, name: pointer, entry });
    }
    for (const { name, original, imported } of candidates) {
      this.rows.push([name, `moves behind "${pointer}"; its tools become ${prefixOf(name)}__NAME`]);
      this.edits.push({ section, name, entry: undefined });
      this.moves.push({ section: [...section], name, original, config, server: name, imported });
    }
  }

  private keepName({ name, original, imported, forwarded, isRemote, tie }: Candidate): void {
    const { section, named: config } = this;
    if (isRemote) {
      this.rows.push([name, 'stays: it is remote, and an entry of its own would add a process']);
      return;
    }
    const server = unusedName(name, (server) => this.pointerTo({ config, server }) !== undefined);
    const fields = pointerFields(this.context.launcher, { config, server }, forwarded);
    const entry = withFields(splitEntry(original).remaining, fields, isTable(original.command));
    const variables = Object.keys(fields.env as Table);
    this.rows.push([name, `moves and keeps its name${tie ? `: ${tie}` : ''}`]);
    this.edits.push({ section, name, entry });
    this.moves.push({ section: [...section], name, original, config, server, imported, variables });
  }
}
