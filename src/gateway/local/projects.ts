import type { ResolvedConfig } from '../../config/types.js';
import { messageOf } from '../../errors.js';
import { canonicalJson } from '../../message/json.js';
import type { Servers } from '../../routing/servers.js';
import type { Core } from '../../session/core.js';
import { ConfigWatch } from '../config-watch.js';
import { filesOf, readProjectConfig } from './project-config.js';
import type { Hello } from './protocol.js';

/** A `connect` process, as its project sees it. */
export interface Member {
  readonly hello: Hello;
  warn(message: string): void;
  /** The config now reads differently for it than for the others, so it has to join afresh. */
  outgrown(): void;
}

interface Project {
  readonly files: readonly string[];
  readonly servers: Servers;
  readonly members: Set<Member>;
  readonly watch: ConfigWatch;
  identity: string;
  /** The files now read differently for some members. Until those have left, all keep the old config. */
  isSplit: boolean;
}

/**
 * The servers that `connect` processes bring along. Those whose files, folder and environment give the very
 * same definitions form one project; no server is in two.
 */
export class Projects {
  private readonly all = new Set<Project>();

  constructor(
    private readonly core: Core,
    private readonly ownOrigin: string,
  ) {}

  /** Throws if the member's config is broken. A member without one gets the gateway's own servers. */
  join(member: Member): Servers {
    const files = filesOf(member.hello);
    if (files.length === 0) return this.core.servers;
    const read: string[] = [];
    const config = readProjectConfig(files, member.hello, this.ownOrigin, (file) => read.push(file));
    const identity = identityOf(files, member, config);
    const project =
      [...this.all].find((each) => each.identity === identity) ?? this.open(files, config, identity);
    project.members.add(member);
    for (const file of read) project.watch.add(file);
    return project.servers;
  }

  leave(member: Member): void {
    for (const project of this.all) {
      if (!project.members.delete(member)) continue;
      if (project.members.size > 0) {
        if (project.isSplit) this.reload(project);
        continue;
      }
      this.all.delete(project);
      project.watch.stop();
      void project.servers.drain(Infinity);
    }
  }

  /** Returns the reason for each project that keeps its old config. */
  reloadAll(): string[] {
    return [...this.all].flatMap((project) => this.reload(project) ?? []);
  }

  private open(files: readonly string[], config: ResolvedConfig, identity: string): Project {
    const project: Project = {
      files,
      identity,
      isSplit: false,
      servers: this.core.servers.annex(config),
      members: new Set(),
      watch: new ConfigWatch(() => this.reload(project)),
    };
    this.all.add(project);
    return project;
  }

  private reload(project: Project): string | undefined {
    const { files, members, servers } = project;
    try {
      const readings = [...members].map((member) => {
        const config = readProjectConfig(files, member.hello, this.ownOrigin, project.watch.add);
        return { member, config, identity: identityOf(files, member, config) };
      });
      const { config, identity } = readings[0] as (typeof readings)[number];
      const others = readings.filter((reading) => reading.identity !== identity);
      project.isSplit = others.length > 0;
      for (const { member } of others) member.outgrown();
      if (project.isSplit) return undefined;
      this.core.apply(servers, config);
      project.identity = identity;
      return undefined;
    } catch (thrown) {
      const error = messageOf(thrown);
      servers.events.emit({ type: 'config.rejected', server: '*', error });
      for (const member of members) member.warn(`The old config stays in use. ${error}`);
      return error;
    }
  }
}

function identityOf(files: readonly string[], { hello }: Member, config: ResolvedConfig): string {
  return canonicalJson([files, hello.cwd, config]);
}
