// The limit for `moorage connect`. Given a server, it is the daemon; without one, it pipes its stdio to that daemon.
import { connect, createServer } from 'node:net';
import { BareLink } from '../../gateway/bare-link.js';
import { partBatcher, readLines } from '../../lines.js';
import { inParts } from './parts.js';

const [path = '', server] = process.argv.slice(2);

if (server) {
  createServer((socket) => {
    const link = new BareLink(JSON.parse(server));
    const receiver = inParts(partBatcher(socket), '', '\n');
    readLines(socket, (line) => link.forward(JSON.parse(line.toString()), receiver));
  }).listen(path, () => console.log('listening'));
} else {
  process.stdin.pipe(connect(path)).pipe(process.stdout);
}
