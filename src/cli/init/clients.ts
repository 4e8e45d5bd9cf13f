import { homedir } from 'node:os';
import { join } from 'node:path';

/** The text that a client replaces in an entry before it starts the server. */
export type Syntax = 'none' | 'claude-code' | 'editor' | 'gemini';

export interface Client {
  readonly id: string;
  readonly title: string;
  /** The files that hold the user's servers for every project. */
  readonly userFiles: readonly string[];
  /** Relative to a project's folder. */
  readonly projectFile?: string;
  readonly section: string;
  readonly syntax: Syntax;
  /** Whether its servers are known to get every variable that the client itself has. */
  readonly passesEnvironment?: boolean;
  /** Whether it expands a leading `~` in arguments. */
  readonly expandsHome?: boolean;
  /** Whether it keeps its on and off switches in a private database. */
  readonly hidesSwitches?: boolean;
  /** For a client that may list tools only once: how long to wait for a slow server, within its own limit. */
  readonly mergeTimeout?: string;
  /** Files whose rules may name a server. A relative path is in a project's folder. */
  readonly ruleFiles?: readonly string[];
}

function applicationData(home: string): string {
  if (process.platform === 'win32') return process.env.APPDATA || join(home, 'AppData', 'Roaming');
  if (process.platform === 'darwin') return join(home, 'Library', 'Application Support');
  return process.env.XDG_CONFIG_HOME || join(home, '.config');
}

export function knownClients(): Client[] {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME } = process.env;
  const home = homedir();
  const data = applicationData(home);
  const zed = process.platform === 'darwin' ? join(home, '.config') : data;
  return [
    {
      id: 'claude-desktop',
      title: 'Claude Desktop',
      userFiles: [join(data, 'Claude', 'claude_desktop_config.json')],
      section: 'mcpServers',
      syntax: 'none',
      hidesSwitches: true,
      mergeTimeout: '25s',
    },
    {
      id: 'claude-code',
      title: 'Claude Code',
      userFiles: [join(CLAUDE_CONFIG_DIR || home, '.claude.json')],
      projectFile: '.mcp.json',
      section: 'mcpServers',
      syntax: 'claude-code',
      passesEnvironment: true,
      ruleFiles: [
        join(CLAUDE_CONFIG_DIR || join(home, '.claude'), 'settings.json'),
        '.claude/settings.json',
        '.claude/settings.local.json',
      ],
    },
    {
      id: 'vscode',
      title: 'VS Code',
      userFiles: ['Code', 'Code - Insiders'].map((edition) => join(data, edition, 'User', 'mcp.json')),
      projectFile: '.vscode/mcp.json',
      section: 'servers',
      syntax: 'editor',
      passesEnvironment: true,
      expandsHome: true,
      hidesSwitches: true,
    },
    {
      id: 'cursor',
      title: 'Cursor',
      userFiles: [join(home, '.cursor', 'mcp.json')],
      projectFile: '.cursor/mcp.json',
      section: 'mcpServers',
      syntax: 'editor',
      hidesSwitches: true,
    },
    {
      id: 'windsurf',
      title: 'Windsurf',
      userFiles: [join(home, '.codeium', 'windsurf', 'mcp_config.json')],
      section: 'mcpServers',
      syntax: 'editor',
    },
    {
      id: 'gemini',
      title: 'Gemini CLI',
      userFiles: [join(home, '.gemini', 'settings.json')],
      projectFile: '.gemini/settings.json',
      section: 'mcpServers',
      syntax: 'gemini',
      ruleFiles: [join(home, '.gemini', 'mcp-server-enablement.json')],
    },
    {
      id: 'codex',
      title: 'Codex',
      userFiles: [join(CODEX_HOME || join(home, '.codex'), 'config.toml')],
      projectFile: '.codex/config.toml',
      section: 'mcp_servers',
      syntax: 'none',
      mergeTimeout: '8s',
    },
    {
      id: 'zed',
      title: 'Zed',
      userFiles: [join(zed, 'zed', 'settings.json')],
      projectFile: '.zed/settings.json',
      section: 'context_servers',
      syntax: 'none',
    },
  ];
}
