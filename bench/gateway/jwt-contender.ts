import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import type { Contender } from '../contender.js';
import { gatewayContender } from './contender.js';
import { moorage } from './gateways.js';

const PUBLIC_URL = 'http://127.0.0.1';
/** Every limit is still checked. The default rate is meant for a person, not for a load generator. */
const LIMITS = { maxRequestsPerSecond: 200_000 };

/** Moorage with `settings`, in front of a shared server, for a client that sends an RS256 JWT with each request. */
export function jwtContender(name: string, settings: object): Contender {
  return {
    name,
    role: 'moorage',
    async start(workload, options) {
      const { publicKey, privateKey } = await generateKeyPair('RS256');
      const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
      const server = createServer((_req, res) => res.writeHead(200, { Connection: 'close' }).end(keys));
      await once(server.listen(0, '127.0.0.1').unref(), 'listening');
      const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      const token = await new SignJWT({ iss: issuer, aud: PUBLIC_URL, sub: 'load', groups: ['staff'] })
        .setProtectedHeader({ alg: 'RS256' })
        .setExpirationTime('1d')
        .sign(privateKey);
      const rules = [{ claims: { groups: 'staff' }, servers: { echo: ['echo'] }, limits: LIMITS }];
      const oidc = { issuer, jwksUri: `${issuer}/keys`, rules };
      const team = { settings: { ...settings, publicUrl: PUBLIC_URL, oidc }, token };
      return gatewayContender(moorage(name, 'shared', undefined, team)).start(workload, options);
    },
  };
}
