import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server, type ServerOptions } from 'node:http';
import type { TlsSettings } from '../config/team.js';
import { MoorageError, messageOf } from '../errors.js';
import type { Core } from '../session/core.js';

/** An HTTP server, or with `moorage.tls` an HTTPS server that reads its certificate again on every reload. */
export async function createWebServer(
  core: Core,
  options: ServerOptions,
  listener: RequestListener,
): Promise<Server> {
  const { tls } = core.config.gateway;
  core.followers.push(({ gateway }) => {
    if (!gateway.tls === !tls) return undefined;
    throw new MoorageError('CONFIG_INVALID', 'Adding or removing "moorage.tls" takes a restart');
  });
  if (!tls) return createServer(options, listener);

  const [https, { createSecureContext }] = await Promise.all([import('node:https'), import('node:tls')]);
  const read = ({ certFile, keyFile }: TlsSettings): { cert: Buffer; key: Buffer } => {
    try {
      const pair = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
      createSecureContext(pair);
      return pair;
    } catch (error) {
      const expected = 'a certificate and its key in PEM form, with no passphrase';
      throw new MoorageError('CONFIG_INVALID', `"moorage.tls" needs ${expected}: ${messageOf(error)}`);
    }
  };
  const server = https.createServer({ ...options, ...read(tls) }, listener);
  core.followers.push(({ gateway }) => {
    const pair = read(gateway.tls as TlsSettings);
    return () => server.setSecureContext(pair);
  });
  return server;
}
