// Makes a peer listen on a free port of 127.0.0.1 and print its URL. supergateway has no option for the host.
import { Server } from 'node:http';
import { type AddressInfo, Server as NetServer } from 'node:net';

Server.prototype.listen = function (this: Server, ...args: unknown[]) {
  const callback = args.at(-1);
  if (typeof callback === 'function') this.once('listening', () => callback());
  NetServer.prototype.listen.call(this, { host: '127.0.0.1', port: 0 }, () => {
    console.log(`http://127.0.0.1:${(this.address() as AddressInfo).port}/mcp`);
  });
  return this;
};
