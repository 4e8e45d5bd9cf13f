export const PROTOCOL_VERSION = '2025-11-25';

export const clientInfo = { name: 'bench', version: '1.0.0' };

export const initializeParams = { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo };

export const initializedNotification = JSON.stringify({
  jsonrpc: '2.0',
  method: 'notifications/initialized',
});
