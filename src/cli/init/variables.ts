import type { Client, Syntax } from './clients.js';

const REFERENCES: Readonly<Record<Syntax, RegExp>> = {
  none: /(?!)/g,
  'claude-code': /\$\{(?<name>[A-Za-z_]\w*)(?::-(?<fallback>[^{}]*))?\}/g,
  editor: /\$\{(?:env:(?<name>[A-Za-z_]\w*)|(?<value>[^{}]+))\}/g,
  gemini: /\$(?<bare>[A-Za-z_]\w*)|\$\{(?<name>[A-Za-z_]\w*)(?::-(?<fallback>[^{}]*))?\}/g,
};

/** Values that Moorage works out as an editor does. */
const COMMON_VALUES = new Set(['userHome', 'pathSeparator', '/']);

/** An editor may start `connect` outside the workspace, so it is asked for these. No server inherits them. */
const WORKSPACE_VARIABLES = new Map([
  ['workspaceFolder', 'MOORAGE_WORKSPACE'],
  ['workspaceRoot', 'MOORAGE_WORKSPACE'],
  ['workspaceFolderBasename', 'MOORAGE_WORKSPACE_NAME'],
]);

const literal = (text: string): string => text.split('${').join('$${');

/** Rewrites one entry's text, so that Moorage makes of it what the client did. */
export class Translator {
  /** What the client must put in the environment of `connect`, in its own syntax. */
  readonly forwarded: Record<string, string | null> = {};
  /** Why the entry cannot be translated. */
  obstacle: string | undefined;

  constructor(private readonly client: Client) {}

  value(value: unknown, key: string): unknown {
    if (typeof value === 'string') return this.text(value, key);
    if (Array.isArray(value)) return value.map((item) => this.value(item, key));
    if (typeof value !== 'object' || value === null) return value;
    // Only the client can keep a variable of its own from being inherited.
    for (const [name, item] of Object.entries(value)) if (item === null) this.forwarded[name] = null;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.value(item, key)]));
  }

  private text(text: string, key: string): string {
    let result = '';
    let end = 0;
    for (const match of text.matchAll(REFERENCES[this.client.syntax])) {
      result += literal(text.slice(end, match.index));
      if (result.endsWith('$')) this.obstacle = 'it has a "$" just before a variable';
      result += this.reference(match[0], match.groups ?? {}, key);
      end = match.index + match[0].length;
    }
    result += literal(text.slice(end));
    return this.client.expandsHome && key === 'args'
      ? result.replace(/^~(?=$|[/\\])/, `\${userHome}`)
      : result;
  }

  private reference(text: string, parts: Record<string, string | undefined>, key: string): string {
    const { syntax, passesEnvironment } = this.client;
    const name = parts.name ?? parts.bare;
    if (name === undefined) return this.editorValue(text, parts.value as string);
    if (!passesEnvironment) this.forwarded[name] ??= parts.fallback === undefined ? text : `\${${name}}`;
    if (parts.fallback !== undefined) return `\${env:${name}:-${parts.fallback}}`;

    // In no client does an unset variable stop the server: it is left as typed, or becomes empty.
    if (syntax === 'claude-code') return `\${env:${name}-${literal(text)}}`;
    return `\${env:${name}:-${syntax === 'gemini' && key !== 'env' ? literal(text) : ''}}`;
  }

  private editorValue(text: string, value: string): string {
    if (COMMON_VALUES.has(value)) return text;
    const variable = WORKSPACE_VARIABLES.get(value);
    if (variable) {
      this.forwarded[variable] = text;
      return `\${env:${variable}-${text}}`;
    }
    // What follows a colon may be a default value, and so a secret.
    this.obstacle = `only ${this.client.title} can fill in \${${value.replace(/:.*/s, ':...')}}`;
    return text;
  }
}
