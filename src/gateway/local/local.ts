import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import { MoorageError, unwritableState } from '../../errors.js';
import type { Core } from '../../session/core.js';
import { atMost } from '../../time.js';
import { Projects } from './projects.js';
import { claimSockets, SOCKETS_ARE_FILES } from './sockets.js';
import { StdioFront } from './stdio-front.js';

/** What makes a gateway the user's daemon: the sockets on which `connect` and the other commands find it. */
export class LocalSockets {
  readonly projects: Projects;
  private readonly sockets = new Set<Socket>();
  private readonly fronts = new Set<StdioFront>();
  private readonly servers: Readonly<Record<'api' | 'connect', Server>>;

  private constructor(core: Core, ownOrigin: string, api: RequestListener) {
    this.projects = new Projects(core, ownOrigin);
    this.servers = {
      // `moorage stop` holds a silent connection for as long as the drain takes.
      api: createHttpServer({ requestTimeout: 0 }, api),
      connect: createServer((socket) => {
        const front = new StdioFront(socket, core, this.projects);
        this.fronts.add(front);
        socket.on('close', () => this.fronts.delete(front));
      }),
    };
    for (const server of Object.values(this.servers)) {
      server.on('connection', (socket: Socket) => {
        this.sockets.add(socket);
        socket.on('close', () => this.sockets.delete(socket));
      });
    }
  }

  /** Else the reason why this process is not the daemon. `api` needs no token: only the user can open its socket. */
  static async claim(core: Core, ownOrigin: string, api: RequestListener): Promise<LocalSockets | string> {
    const local = new LocalSockets(core, ownOrigin, api);
    try {
      return (await claimSockets(local.servers)) ? local : "Another Moorage is this user's daemon";
    } catch (error) {
      await local.hangUp(0);
      return (error instanceof MoorageError ? error : unwritableState(error)).message;
    }
  }

  /** Lets a successor start while this one drains. Until one does, commands still come here. */
  resign(): void {
    this.servers.connect.close();
    if (!SOCKETS_ARE_FILES) this.servers.api.close();
    for (const front of this.fronts) front.farewell();
  }

  /** Clients get `patience` milliseconds to read what was written to them. */
  async hangUp(patience: number): Promise<void> {
    for (const server of Object.values(this.servers)) server.close();
    const closed = [...this.sockets].map(
      (socket) => new Promise((resolve) => socket.end().on('close', resolve)),
    );
    await atMost(patience, Promise.all(closed));
    for (const socket of this.sockets) socket.destroy();
  }
}
