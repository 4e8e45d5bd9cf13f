// Joins the modules that `moorage connect` starts with into one. Loading them one by one takes as long as Node's own start.
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const file = fileURLToPath(new URL('../dist/cli/connect/index.js', import.meta.url));

await build({
  input: file,
  platform: 'node',
  // The error class is shared with the command line, and the other two are loaded only when there is no daemon.
  external: (path) => /[\\/](errors|daemon|lock)\.js$/.test(path),
  output: { file },
});
