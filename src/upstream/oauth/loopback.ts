import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../errors.js';
import { isLoopbackUrl } from '../../loopback.js';
import type { Account } from './account.js';

function reply(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, {
    'content-type': 'text/plain; charset=utf-8',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
    connection: 'close',
  });
  response.end(`${text}\n`);
}

/** The query of a URL or path, if it is an authorization server's answer. */
export function answerIn(url: string): URLSearchParams | undefined {
  const params = new URLSearchParams(/\?[^#\s]*/.exec(url)?.[0]);
  return params.has('code') || params.has('error') ? params : undefined;
}

function loopbackUrl(uri: string | undefined): URL | undefined {
  const url = uri === undefined ? undefined : new URL(uri);
  return url?.protocol === 'http:' && isLoopbackUrl(url) ? url : undefined;
}

/** Where a person's browser comes back to, for the length of one login. */
export class Loopback {
  readonly #server: Server = createServer().unref();
  #isReplying = false;

  /** Whether the browser can arrive here. If not, the redirect goes to somebody else. */
  get isListening(): boolean {
    return this.#server.listening;
  }

  /** Resolves with the redirect URI. */
  async open({ oauth: { redirectUri, callbackPort }, file }: Account): Promise<string> {
    const local = loopbackUrl(redirectUri);
    const port = callbackPort ?? (local && Number(local.port || 80));
    if (port !== undefined) await this.#listen(port, local?.hostname === '[::1]' ? '::1' : undefined);
    if (redirectUri !== undefined) return redirectUri;
    if (port !== undefined) return `http://localhost:${port}/callback`;

    // The port of the last login, if it is free, saves registering another client.
    await this.#listen(Number(loopbackUrl(file.read()?.registeredFor)?.port ?? 0)).catch(() =>
      this.#listen(0),
    );
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/callback`;
  }

  /** Any page may send a request here, so one without the `state` is turned away and changes nothing. */
  expect(state: string, finish: (params: URLSearchParams) => Promise<void>): void {
    this.#server.on('request', (request, response) => {
      const params = answerIn(request.url ?? '');
      if (params?.get('state') !== state)
        return reply(response, 404, 'This is not the login that Moorage awaits.');
      this.#isReplying = true;
      response.once('close', () => {
        this.#isReplying = false;
        if (!this.isListening) this.close();
      });
      finish(params).then(
        () => reply(response, 200, 'You are logged in. You can close this page.'),
        (error: unknown) => reply(response, 400, messageOf(error)),
      );
    });
  }

  /** A browser's spare connections are cut, but not before it has its answer. */
  close(): void {
    this.#server.close();
    if (!this.#isReplying) this.#server.closeAllConnections();
  }

  async #listen(port: number, host = '127.0.0.1'): Promise<void> {
    await once(this.#server.listen(port, host), 'listening');
  }
}
