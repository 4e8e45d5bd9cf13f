import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { loadConfig, resolveConfig } from '../../src/config/index.js';
import { MoorageError } from '../../src/errors.js';

/** Writes the files, objects as indented JSON, into a folder that goes when the test ends. */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'moorage-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

export function load(content, { name = 'mcp.json', env = {} } = {}) {
  return resolveConfig(loadConfig(name, { cwd: folderWith({ [name]: content }), env }));
}

export function loadServer(entry, options = {}) {
  return load({ mcpServers: { a: entry } }, options).servers[0];
}

/** The message of the CONFIG_INVALID error that `action` must throw. */
export function refusal(action) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(MoorageError);
    expect(error.code).toBe('CONFIG_INVALID');
    expect(error.cause).toBeUndefined();
    return error.message;
  }
  return expect.unreachable('the config was accepted');
}
