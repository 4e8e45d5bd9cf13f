import type { CallToolResult } from '@modelcontextprotocol/client';
import { type ActivityOptions, scheduleActivity } from '@temporalio/workflow';
import { callToolActivity, listToolsActivity, type ToolInfo } from '../contract.js';

export type { FailureDetails, FailureType, ToolInfo } from '../contract.js';

type Arguments = Record<string, unknown>;

/** A workflow's handle on one server. `Tools` maps each tool's name to the type of its arguments. */
export interface McpServer<Tools = Record<string, Arguments>> {
  listTools(): Promise<ToolInfo[]>;
  /** Resolves with the MCP result, also when that has `isError`. */
  callTool<Name extends keyof Tools & string>(
    name: Name,
    ...args: Record<never, never> extends Tools[Name] ? [args?: Tools[Name]] : [args: Tools[Name]]
  ): Promise<CallToolResult>;
}

const DEFAULTS: ActivityOptions = { startToCloseTimeout: '10 minutes', heartbeatTimeout: '30 seconds' };

/** Like `proxyActivities`, it may be called at the top of a workflow file. */
export function proxyServer<Tools = Record<string, Arguments>>(
  server: string,
  activityOptions: ActivityOptions = {},
): McpServer<Tools> {
  const options = { ...DEFAULTS, ...activityOptions };
  return {
    listTools: () => scheduleActivity(listToolsActivity(server), [{ server }], options),
    callTool: (toolName, ...[args]) =>
      scheduleActivity(callToolActivity(server), [{ toolName, args }], { summary: toolName, ...options }),
  };
}
