import { basename, sep } from 'node:path';
import { formatPath, type KeyPath } from '../problem.js';
import type { FileContext } from './context.js';

/** `$${` (an escape), `${...}` with one level of nesting, or `$NAME`. */
const REFERENCE = /\$\$\{|\$\{((?:\$\{[^{}]*\}|[^{}])*)\}|\$([A-Za-z_]\w*)/g;
const VARIABLE = /^(env:)?([A-Za-z_][\w()]*)(?:(:?-)(.*))?$/s;
const EDITOR_VALUE = /^(?:input|command|config|workspaceFolder):[^-=?+]/;
const ONLY_A_BARE_VARIABLE = /^(?:Bearer )?\$[A-Z_][A-Z\d_]*$/;
const SHELL = /(?:^|[/\\])(?:ba|da|z|k|a)?sh(?:\.exe)?$/;

interface Rules {
  /** The text is a value of `env` or `headers`. */
  readonly isValue?: boolean;
  /** Whether the server's own process will expand this name. */
  readonly isDeferred?: (name: string) => boolean;
}

/** Expands the variables of one entry, and collects the reasons why it cannot run. */
export class Expander {
  readonly obstacles = new Set<string>();
  readonly #context: FileContext;

  constructor(context: FileContext) {
    this.#context = context;
  }

  text(template: string, key: KeyPath, rules: Rules = {}): string {
    return template.replace(REFERENCE, (reference: string, braced?: string, bare?: string) => {
      if (bare !== undefined) return this.#bare(bare, template, key, rules) ?? reference;
      if (braced !== undefined) return this.#braced(braced, key, rules) ?? reference;
      return '${';
    });
  }

  values(templates: Readonly<Record<string, string | null>>, key: string): Record<string, string> {
    return Object.fromEntries(
      Object.entries(templates).flatMap(([name, template]) =>
        template === null ? [] : [[name, this.text(template, [key, name], { isValue: true })]],
      ),
    );
  }

  /** A shell expands its own script, and programs such as mcp-remote expand names from their own `env`. */
  args(command: string, args: readonly string[], env: Readonly<Record<string, string>>): string[] {
    return args.map((arg, index) => {
      const before = [command, ...args.slice(0, index)];
      const isScript = /^-[a-z]*c$/.test(before.at(-1) ?? '') && before.some((word) => SHELL.test(word));
      const isDeferred = (name: string): boolean => {
        const isUnset = this.optional(name) === undefined;
        return isScript ? Object.hasOwn(env, name) || isUnset : Object.hasOwn(env, name) && isUnset;
      };
      return this.text(arg, ['args', index], { isDeferred });
    });
  }

  optional(name: string): string | undefined {
    const value = this.#context.env[name];
    return typeof value === 'string' ? value : undefined;
  }

  required(name: string, key: KeyPath): string | undefined {
    const value = this.optional(name);
    if (value === undefined) {
      this.obstacles.add(`${formatPath(key)} needs the environment variable ${name}, which is not set.`);
    }
    return value;
  }

  /** Passwords and scripts hold `$` too, so outside Gemini's files only an unmistakable use counts. */
  #bare(name: string, template: string, key: KeyPath, rules: Rules): string | undefined {
    const standsAlone = rules.isValue && ONLY_A_BARE_VARIABLE.test(template);
    const { dialect } = this.#context;
    if (dialect === 'moorage') return undefined;
    if (dialect === 'other') return standsAlone ? this.optional(name) : undefined;
    if (rules.isDeferred?.(name)) return undefined;
    return standsAlone ? this.required(name, key) : this.optional(name);
  }

  #braced(body: string, key: KeyPath, rules: Rules): string | undefined {
    const builtIn = this.#builtIn(body);
    if (builtIn !== undefined) return builtIn;

    const [, prefix, name, operator, fallback] = VARIABLE.exec(body) ?? [];
    // Without the prefix, `${my-name}` is more likely a placeholder than a variable with a default.
    if (name === undefined || (operator === '-' && !prefix)) {
      if (EDITOR_VALUE.test(body)) {
        this.obstacles.add(
          `${formatPath(key)} uses \${${body}}, which only an editor can fill in. Use \${env:NAME} instead.`,
        );
      }
      return undefined;
    }
    if (!prefix && rules.isDeferred?.(name)) return undefined;
    if (fallback === undefined) return this.required(name, key);
    const value = this.optional(name);
    return value === undefined || (value === '' && operator === ':-') ? this.text(fallback, key) : value;
  }

  #builtIn(name: string): string | undefined {
    switch (name) {
      case 'workspaceFolder':
      case 'workspaceRoot':
      case 'cwd':
        return this.#context.workspace;
      case 'workspaceFolderBasename':
        return basename(this.#context.workspace);
      case 'userHome':
        return this.#context.home;
      case 'pathSeparator':
      case '/':
        return sep;
      default:
        return undefined;
    }
  }
}
