// Loaded into every program that the runner starts.
import { Server } from 'node:net';

// The end of stdin stops the program's process group. The pipe also ends if the runner is killed.
process.stdin.on('end', () => process.kill(-process.pid, 'SIGTERM')).resume();
process.stdin.unref();

type Bind = (host: string | null, port: number, family: number, ...rest: unknown[]) => void;

// The suite's own servers name no host, and would listen on every interface. They read their port straight
// after `listen`, which a host would make asynchronous, so this wraps the hook that Node keeps below it.
const servers = Server.prototype as Server & { _listen2: Bind };
const bind = servers._listen2;
servers._listen2 = function (host, port, family, ...rest) {
  bind.call(this, host ?? '127.0.0.1', port, host === null ? 4 : family, ...rest);
};
