export { type Gateway, type GatewayOptions, startGateway } from './gateway.js';
export type { ConfigSource } from './reloader.js';
