import type { ServerSettings } from '../config.js';
import { type Table, withoutUndefined } from '../fields.js';
import { ConfigProblem, check, type KeyPath } from '../problem.js';
import { SECOND } from '../quantities.js';
import { SETTING_KEYS, settingsSchema } from '../settings.js';
import type { FileContext } from './context.js';
import { capped, type Entry } from './entry-schema.js';

/** An entry's settings, under Moorage's names. Moorage's own key wins over another client's. */
export function readSettings(raw: Table, entry: Entry, path: KeyPath, context: FileContext): ServerSettings {
  const own: ServerSettings = Object.fromEntries(
    Object.entries(raw).filter(([key]) => SETTING_KEYS.includes(key)),
  );
  check(settingsSchema, own, path);

  const hidden = [
    ...(own.excludeTools ?? []),
    ...(entry.disabled_tools ?? []),
    ...(entry.disabledTools ?? []),
  ];
  return withoutUndefined({
    ...own,
    startTimeout: own.startTimeout ?? entry.startup_timeout_sec ?? entry.startup_timeout_ms,
    callTimeout: own.callTimeout ?? entry.tool_timeout_sec ?? timeoutInMs(entry.timeout, raw, path, context),
    includeTools: own.includeTools ?? entry.enabled_tools ?? copilotTools(raw.tools),
    excludeTools: hidden.length > 0 ? hidden : own.excludeTools,
  });
}

/** Copilot lists the tools to offer, or `"*"`. Other programs keep other things under `tools`. */
function copilotTools(tools: unknown): string[] | undefined {
  const isNames = Array.isArray(tools) && tools.every((tool) => typeof tool === 'string');
  return isNames && tools.length > 0 && !tools.includes('*') ? tools : undefined;
}

const HOUR_IN_SECONDS = 3600;

/**
 * `timeout` is milliseconds to Gemini and seconds to Cline and Roo. Where the file does not show whose it is,
 * the size does: nobody limits calls to under a second, and few allow them more than an hour.
 */
function timeoutInMs(
  timeout: number | undefined,
  raw: Table,
  path: KeyPath,
  context: FileContext,
): number | undefined {
  if (timeout === undefined) return undefined;
  if (context.dialect === 'gemini') return capped(timeout);
  if ('autoApprove' in raw || 'alwaysAllow' in raw || timeout < SECOND) return capped(timeout * SECOND);
  if (timeout > HOUR_IN_SECONDS) return capped(timeout);
  throw new ConfigProblem(
    [...path, 'timeout'],
    `could be seconds or milliseconds. Add "callTimeout": "${timeout}s" or "${timeout}ms" beside it.`,
  );
}
