import { resolve } from 'node:path';
import envPaths from 'env-paths';

/** The state folder: `MOORAGE_HOME`, else the platform's usual place for a program's data. */
export function stateFolder(): string {
  return resolve(process.env.MOORAGE_HOME || envPaths('moorage', { suffix: '' }).data);
}
