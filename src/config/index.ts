export type {
  CommandServerConfig,
  Config,
  Duration,
  MoorageConfig,
  ServerConfig,
  ServerSettings,
  Size,
  UnavailableServerConfig,
  UrlServerConfig,
} from './config.js';
export { type LoadOptions, loadConfig } from './file/load.js';
export { resolveConfig } from './resolve.js';
export type * from './types.js';
