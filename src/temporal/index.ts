export type { HeartbeatDetails } from './attempt.js';
export type { FailureDetails, FailureType, ToolInfo } from './contract.js';
export type { MooragePluginOptions, MooragePluginSettings } from './options.js';
export { MooragePlugin } from './plugin.js';
