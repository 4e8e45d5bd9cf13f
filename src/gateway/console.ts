import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';

const ROOT = fileURLToPath(new URL('../../dist/console', import.meta.url));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  'media-src data: blob:',
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** The console's static files. They hold no secret, and need no token. */
export function consoleFiles(): Hono {
  return new Hono().get(
    '*',
    (c, next) => {
      c.header('Content-Security-Policy', POLICY);
      c.header('X-Content-Type-Options', 'nosniff');
      c.header('Referrer-Policy', 'no-referrer');
      // An asset's name changes with its content.
      c.header(
        'Cache-Control',
        c.req.path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache',
      );
      return next();
    },
    serveStatic({ root: ROOT }),
  );
}
