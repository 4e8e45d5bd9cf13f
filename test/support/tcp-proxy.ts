import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** A proxy on loopback in front of `target`, which can fail as networks do. */
export async function startProxy(target: string, { dropQuietAfter = 0 } = {}) {
  const { hostname, port, pathname } = new URL(target);
  const sockets = new Set<Socket>();
  let isDown = false;
  const proxy = createServer((near) => {
    if (isDown) return void near.destroy();
    const far = connect(Number(port), hostname);
    const drop = () => {
      sockets.delete(near);
      near.destroy();
      far.destroy();
    };
    sockets.add(near);
    near.setTimeout(dropQuietAfter, drop).on('error', drop).on('close', drop);
    near.pipe(far.on('error', drop)).pipe(near);
  });
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    proxy.close();
    cut();
  });
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}${pathname}`,
    /** Drops every socket; new ones are let through. */
    cut,
    goDown() {
      isDown = true;
      cut();
    },
    comeBack() {
      isDown = false;
    },
  };
}
