import { isIP } from 'node:net';

export function isLoopback(host: string): boolean {
  return (
    host === 'localhost' ||
    host === '::1' ||
    host === '[::1]' ||
    (isIP(host) === 4 && host.startsWith('127.'))
  );
}

export function isLoopbackUrl(url: URL): boolean {
  return isLoopback(url.hostname) || url.hostname.endsWith('.localhost');
}

/** OAuth sends codes and secrets only over TLS, or within this machine. */
export function isSecureUrl(value: string): boolean {
  if (!URL.canParse(value)) return false;
  const url = new URL(value);
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopbackUrl(url));
}
