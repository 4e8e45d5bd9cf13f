import { cpSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import which from 'which';
import { stateFolder } from '../../config/home.js';
import { VERSION } from '../../version.js';

const MAIN = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

/** The modules that `npx`, `pnpm dlx` or `bunx` installed for one run. */
const CACHED_MODULES = /^.*?[\\/](?:_npx|dlx|bunx-[^\\/]*)[\\/](?:.*?[\\/])??node_modules(?=[\\/])/;

/** Links that last only as long as one shell or one run. */
const PASSING_LINK = /fnm_multishells|node_modules|[\\/]te?mp[\\/]|[\\/]T[\\/]/i;

/** How a client starts Moorage: by absolute paths, since a desktop program's PATH is short. */
export interface Launcher {
  readonly node: string;
  readonly script: string;
  /** Makes `script` exist. */
  install(): void;
}

/** A package manager's link to this Node outlives an upgrade, which the versioned folder behind it does not. */
function lastingNode(): string {
  const self = realpathSync(process.execPath);
  const onPath = which.sync('node', { all: true, nothrow: true }) ?? [];
  return onPath.find((path) => !PASSING_LINK.test(path) && realpathSync(path) === self) ?? process.execPath;
}

export function findLauncher(): Launcher {
  const node = lastingNode();
  const [cached] = CACHED_MODULES.exec(MAIN) ?? [];
  if (!cached) return { node, script: MAIN, install: () => {} };

  const copy = join(stateFolder(), 'runtime', VERSION, 'node_modules');
  const install = (): void => {
    if (existsSync(copy)) return;
    const draft = `${copy}.draft`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    cpSync(cached, draft, { recursive: true, verbatimSymlinks: true });
    renameSync(draft, copy);
  };
  return { node, script: join(copy, relative(cached, MAIN)), install };
}
