export function pathOf(server: string): string {
  return `/mcp/${encodeURIComponent(server)}`;
}
