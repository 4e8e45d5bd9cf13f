// A program that shares its state folder: on each message it makes five calls, and sends back what they gave.
import { createPool } from '../../dist/index.js';

const pool = createPool({
  mcpServers: { site: { url: process.argv[2], era: 'legacy' } },
  onAuthorize: ({ url }) => void process.send({ url }),
});

process.on('message', async () => {
  const calls = Array.from({ length: 5 }, (_, scope) =>
    pool.callTool('site', 'read', {}, { scope: `scope-${scope}` }).then(
      (result) => result.content[0].text,
      (error) => error.message,
    ),
  );
  process.send({ results: await Promise.all(calls) });
});
process.on('disconnect', () => process.exit());
