export type * from '../../../src/gateway/operator/contract.js';
