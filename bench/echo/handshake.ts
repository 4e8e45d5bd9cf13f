export type Era = 'legacy' | 'modern';
export type Eras = Era | 'dual';

export const PROTOCOL_VERSION = '2025-11-25';
export const MODERN_VERSION = '2026-07-28';
export const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';

export const clientInfo = { name: 'bench', version: '1.0.0' };

export const initializeParams = { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo };

export const initializedNotification = JSON.stringify({
  jsonrpc: '2.0',
  method: 'notifications/initialized',
});

/** What every modern request carries in place of a handshake. */
export const modernMeta = {
  [VERSION_KEY]: MODERN_VERSION,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': clientInfo,
};
