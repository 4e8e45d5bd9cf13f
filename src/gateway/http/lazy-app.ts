import type { RequestListener } from 'node:http';
import type { Hono } from 'hono';

/** Serves routes off the call path. Their code is loaded with the first request. */
export function lazyApp(load: () => Promise<Hono>): RequestListener {
  let listener: Promise<RequestListener> | undefined;
  const build = async (): Promise<RequestListener> => {
    const [{ getRequestListener }, app] = await Promise.all([import('@hono/node-server'), load()]);
    // The gateway may be embedded in a program that has its own use for the global Request and Response.
    return getRequestListener(app.fetch, { overrideGlobalObjects: false });
  };
  return async (req, res) => {
    listener ??= build();
    (await listener)(req, res);
  };
}
