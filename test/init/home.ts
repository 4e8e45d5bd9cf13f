import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { onTestFinished, vi } from 'vitest';
import { listJobs } from '../../src/cli/init/jobs.js';
import { loadConfig } from '../../src/config/index.js';
import { scratch } from '../support/fixture.js';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const DATA = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
export const DESKTOP = `${DATA}/Claude/claude_desktop_config.json`;
export const VSCODE = `${DATA}/Code/User/mcp.json`;
export const CLAUDE = '.claude.json';
export const CURSOR = '.cursor/mcp.json';
export const GEMINI = '.gemini/settings.json';
export const CODEX = '.codex/config.toml';
export const ZED = '.config/zed/settings.json';

/** A scratch home folder with these files. This process and its children see no other. */
export function homeWith(files) {
  const home = realpathSync(scratch());
  const path = (name) => join(home, name);
  const env = { HOME: home, USERPROFILE: home, APPDATA: path(DATA), MOORAGE_HOME: path('state') };
  const unset = { XDG_CONFIG_HOME: undefined, CLAUDE_CONFIG_DIR: undefined, CODEX_HOME: undefined };
  for (const [name, value] of Object.entries({ ...env, ...unset })) vi.stubEnv(name, value);
  const project = path('project');
  mkdirSync(project);
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(project);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    cwd.mockRestore();
  });

  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const text = (name) => readFileSync(path(name), 'utf8');
  const read = (name) => (name.endsWith('.toml') ? parseToml : parseJson)(text(name));

  return {
    env,
    path,
    project,
    write,
    text,
    read,
    change(name, mutate) {
      const value = read(name);
      mutate(value);
      write(name, value);
    },
    snapshot: () =>
      Object.fromEntries(
        readdirSync(home, { recursive: true })
          .filter((name) => statSync(path(name)).isFile())
          .map((name) => [name, text(name)]),
      ),
    /** Plans and applies in this process, and returns what the command would show. */
    init(options = {}) {
      const changes = listJobs([], options).map((job) => job.plan());
      for (const change of changes) change.apply?.();
      return changes.flatMap(({ lines }) => lines).join('\n');
    },
    async run(args, main = MAIN) {
      const child = spawn(process.execPath, [main, ...args], { cwd: project, env });
      let output = '';
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
      const [code] = await once(child, 'close');
      return { code, output };
    },
  };
}

export const configOf = ({ args }) => args[args.indexOf('--config') + 1];

/** The servers that a client's entry leads to, as Moorage reads them in this environment. */
export const serversBehind = (entry, env = {}) => loadConfig(configOf(entry), { env }).mcpServers;
