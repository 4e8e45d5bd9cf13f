// A page that shows what the hook gives, under React's strict mode.
import { Client } from '@modelcontextprotocol/client';
import { useMcp } from 'moorage/browser/react';
import { createElement as h, StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';

const gateway = Object.fromEntries(new URLSearchParams(location.search));
const button = (label, onClick) => h('button', { type: 'button', onClick }, label);

function Connection() {
  const { client, status, continuity, sessionId, challenge, error, logs, login, reconnect } = useMcp({
    ...gateway,
    server: 'main',
    createClient: () => new Client({ name: 'page', version: '1.0.0' }),
  });
  window.client = client;
  const shown = { status, continuity, sessionId, error: error?.message, logs: logs.map(({ line }) => line) };
  return h(
    'div',
    null,
    h('output', null, JSON.stringify(shown)),
    challenge && button('Log in', () => login()),
    button('Reconnect', reconnect),
  );
}

function App() {
  const [isShown, setShown] = useState(true);
  return h(
    'div',
    null,
    isShown && h(Connection),
    button('Unmount', () => setShown(false)),
  );
}

createRoot(document.querySelector('main')).render(h(StrictMode, null, h(App)));
