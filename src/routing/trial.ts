import { randomUUID } from 'node:crypto';
import type { Client } from './endpoint.js';
import { Errands } from './errand.js';
import { Handshake } from './handshake.js';
import { Route } from './route.js';
import type { Server } from './server.js';

/** Shakes hands in the legacy era, on a connection that ends at once. Rejects if the server cannot start. */
export async function tryHandshake(server: Server, { principal, audience }: Client): Promise<void> {
  const handshake = Handshake.own({}, false);
  const route = new Route(server, {
    session: randomUUID(),
    principal,
    label: 'era check',
    audience,
    handshake,
  });
  try {
    await new Errands(audience).ask((message, caller) => route.request(message, caller), handshake.message);
  } finally {
    route.close();
  }
}
