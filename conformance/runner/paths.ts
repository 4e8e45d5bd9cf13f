import { fileURLToPath } from 'node:url';

/** A file of the compiled runner or fixture. */
export const builtFile = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const projectFile = (path: string): string => builtFile(`../../${path}`);
