import { scheduleActivity } from '@temporalio/workflow';

/** One call after another, by the activity that Strands' `TemporalMCPClient` uses. */
export async function echoEach(texts: readonly string[]): Promise<unknown[]> {
  const results: unknown[] = [];
  for (const text of texts) {
    const input = { toolName: 'echo', args: { text, padding: 0 } };
    results.push(await scheduleActivity('echo-callTool', [input], { startToCloseTimeout: '10 minutes' }));
  }
  return results;
}
