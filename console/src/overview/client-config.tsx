import { Checkbox, Modal, SegmentedControl, Stack } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useStatus } from '../api/queries.js';
import { GATEWAY_URL } from '../api/request.js';
import { token } from '../api/token.js';
import { CodeBlock } from '../parts/code-block.js';

/** Without a name, the endpoint that has every server. */
export interface Endpoint {
  readonly name: string | undefined;
  readonly path: string;
}

const FORMATS = {
  HTTP: 'For a client that takes a URL in an mcpServers file, such as Claude Code or Cursor.',
  'VS Code': 'For .vscode/mcp.json.',
  'moorage connect':
    'For a client on the gateway\'s machine that starts commands. It needs no token, and sees the servers that "moorage init" set up, or else those of the running "moorage serve".',
};

type Format = keyof typeof FORMATS;

function configText(format: Format, { name, path }: Endpoint, secret: string | undefined): string {
  const headers = secret && { Authorization: `Bearer ${secret}` };
  const entry =
    format === 'moorage connect'
      ? { command: 'moorage', args: ['connect', ...(name ? [name] : [])] }
      : { type: 'http', url: GATEWAY_URL + path, headers };
  const config = { [format === 'VS Code' ? 'servers' : 'mcpServers']: { [name ?? 'moorage']: entry } };
  return JSON.stringify(config, undefined, 2);
}

export function ClientConfig({ endpoint, onClose }: { endpoint?: Endpoint; onClose: () => void }): ReactNode {
  return (
    <Modal
      opened={endpoint !== undefined}
      onClose={onClose}
      size="lg"
      title={`Client config for ${endpoint?.name ?? 'all servers'}`}
      transitionProps={{ exitDuration: 0 }}
    >
      {endpoint && <Choices endpoint={endpoint} />}
    </Modal>
  );
}

/** The token is never on the screen, and goes to the clipboard only when asked for. */
function Choices({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const { needsToken } = useStatus();
  const [format, setFormat] = useState<Format>('HTTP');
  const [hasToken, setHasToken] = useState(false);
  const placeholder = needsToken ? 'TOKEN' : undefined;
  return (
    <Stack gap="sm">
      <SegmentedControl
        size="xs"
        data={Object.keys(FORMATS) as Format[]}
        value={format}
        onChange={setFormat}
      />
      <p className="quiet">{FORMATS[format]}</p>
      <CodeBlock
        label="Config"
        text={configText(format, endpoint, hasToken ? '••••••••' : placeholder)}
        copied={configText(format, endpoint, hasToken ? token.value : placeholder)}
      />
      {needsToken && format !== 'moorage connect' && (
        <Checkbox
          size="xs"
          label="Copy it with my token, which also opens this console"
          checked={hasToken}
          onChange={({ target }) => setHasToken(target.checked)}
        />
      )}
    </Stack>
  );
}
