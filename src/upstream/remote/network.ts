import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import type * as Undici from 'undici';
import type { UrlTarget } from '../../config/types.js';
import { MoorageError, messageOf } from '../../errors.js';
import { isLoopbackUrl } from '../../loopback.js';

/** Loads a module on first use, and without the wait that `import()` would put before a link's first message. */
const require = createRequire(import.meta.url);

const TIMING: Undici.Pool.Options = {
  headersTimeout: 0,
  bodyTimeout: 0,
  // A request written as the server closes an idle socket is lost. Unless the server names its own limit,
  // Moorage lets go before the shortest one in common use, which is 2 s.
  keepAliveTimeout: 1500,
  keepAliveMaxTimeout: 60_000,
};

export function readCaFile(caFile: string): string {
  const pem = readFileSync(caFile, 'latin1');
  if (!pem.includes('CERTIFICATE-----')) throw new Error(`${caFile} holds no PEM certificate`);
  return pem;
}

function trusting(name: string, caFile: string): SecureContext {
  const { createSecureContext, rootCertificates } = require('node:tls') as typeof import('node:tls');
  try {
    const own = readCaFile(caFile);
    const extraFile = process.env.NODE_EXTRA_CA_CERTS ?? '';
    const extra = existsSync(extraFile) ? [readFileSync(extraFile, 'latin1')] : [];
    return createSecureContext({ ca: [...rootCertificates, ...extra, own] });
  } catch (error) {
    throw new MoorageError('START_FAILED', `The caFile of server "${name}" is unusable: ${messageOf(error)}`);
  }
}

/** undici refs a socket for as long as a request is open on it, and an idle link has a stream open. */
function neverHoldHost(socket: Socket): void {
  socket.unref().ref = () => socket;
}

/** The sockets of one link, with its proxy and CA settings. None of them keeps the process alive. */
export class Network {
  private readonly undici = require('undici') as typeof Undici;
  private readonly tls: { secureContext?: SecureContext };
  private readonly direct: Undici.Dispatcher;
  private proxied: Undici.Dispatcher | undefined;

  constructor(
    name: string,
    private readonly target: Pick<UrlTarget, 'proxy' | 'caFile'>,
  ) {
    this.tls = target.caFile === undefined ? {} : { secureContext: trusting(name, target.caFile) };
    this.direct = new this.undici.Agent({ factory: this.factory });
  }

  /** Throws if the proxy's URL is unusable. */
  dispatcherFor(url: URL): Undici.Dispatcher {
    const { proxy } = this.target;
    if (proxy === false || (proxy === undefined && isLoopbackUrl(url))) return this.direct;
    this.proxied ??= this.openProxy(proxy);
    return this.proxied;
  }

  readonly fetch = (async (input: string | URL, init?: Undici.RequestInit) =>
    this.undici.fetch(input, { ...init, dispatcher: this.dispatcherFor(new URL(input)) })) as typeof fetch;

  async close(): Promise<void> {
    await Promise.allSettled([this.direct.destroy(), this.proxied?.destroy()]);
  }

  private openProxy(uri: string | undefined): Undici.Dispatcher {
    const { factory, tls } = this;
    // Most proxies refuse to tunnel to any port but 443, so plain HTTP is forwarded.
    const options = { factory, requestTls: tls, proxyTls: tls, proxyTunnel: false };
    try {
      return uri
        ? new this.undici.ProxyAgent({ ...options, uri })
        : new this.undici.EnvHttpProxyAgent(options);
    } catch {
      throw new Error(
        `${uri ? 'its proxy' : 'HTTPS_PROXY or HTTP_PROXY'} is not a URL such as http://host:3128`,
      );
    }
  }

  private readonly factory = (origin: string | URL, options: Undici.Pool.Options): Undici.Dispatcher => {
    const connect =
      typeof options.connect === 'function' ? options.connect : this.undici.buildConnector(this.tls);
    return new this.undici.Pool(origin, {
      ...TIMING,
      connect: (address, done) =>
        connect(address, (...outcome) => {
          if (outcome[1]) neverHoldHost(outcome[1]);
          done(...outcome);
        }),
    });
  };
}
