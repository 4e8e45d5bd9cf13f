import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import type { Core } from '../../session/core.js';
import { atMost } from '../../time.js';
import { Projects } from './projects.js';
import { claimSockets } from './sockets.js';
import { StdioFront } from './stdio-front.js';

/** What makes a gateway the user's daemon: the sockets on which `connect` and the other commands find it. */
export class LocalSockets {
  readonly projects: Projects;
  private readonly sockets = new Set<Socket>();
  private readonly servers: Readonly<Record<'api' | 'connect', Server>>;

  private constructor(core: Core, ownOrigin: string, api: RequestListener) {
    this.projects = new Projects(core, ownOrigin);
    this.servers = {
      api: createHttpServer(api),
      connect: createServer((socket) => new StdioFront(socket, core, this.projects)),
    };
    for (const server of Object.values(this.servers)) {
      server.on('connection', (socket: Socket) => {
        this.sockets.add(socket);
        socket.on('close', () => this.sockets.delete(socket));
      });
    }
  }

  /** Undefined if another process is the daemon. `api` needs no token: only the user can open its socket. */
  static async claim(core: Core, ownOrigin: string, api: RequestListener): Promise<LocalSockets | undefined> {
    const local = new LocalSockets(core, ownOrigin, api);
    return (await claimSockets(local.servers)) ? local : undefined;
  }

  /** Lets a successor start while this one drains. */
  resign(): void {
    for (const server of Object.values(this.servers)) server.close();
  }

  /** Clients get `patience` milliseconds to read what was written to them. */
  async hangUp(patience: number): Promise<void> {
    const closed = [...this.sockets].map(
      (socket) => new Promise((resolve) => socket.end().on('close', resolve)),
    );
    await atMost(patience, Promise.all(closed));
    for (const socket of this.sockets) socket.destroy();
  }
}
