// A page whose clients the tests drive by hand.
import { Client as V2 } from '@modelcontextprotocol/client';
import { Client as V1 } from '@modelcontextprotocol/sdk/client/index.js';
import { BrowserTransport, leaveForLogin, resumableNames } from 'moorage/browser';

const gateway = Object.fromEntries(new URLSearchParams(location.search));
const links = {};

/** Starts to connect, and resolves once the handshake is through. */
function connect(server = 'main', { sdk = 'v2', clientOptions, ...options } = {}) {
  const link = { logs: [], states: [], late: [], heard: [], questions: [], errors: [] };
  links[options.name ?? server] = link;
  link.transport = new BrowserTransport({
    ...gateway,
    ...(!options.config && { server }),
    ...options,
    onLog: (line) => link.logs.push(line),
    onState: (state) => link.states.push(state),
    onLateResponse: (response) => link.late.push(response),
  });
  const client = new (sdk === 'v1' ? V1 : V2)(
    { name: 'page', version: '1.0.0' },
    { capabilities: { elicitation: {} }, ...clientOptions },
  );
  client.fallbackNotificationHandler = async ({ params }) => void link.heard.push(params);
  client.fallbackRequestHandler = () => new Promise((answer) => link.questions.push(answer));
  client.onerror = (error) => link.errors.push(error.message);
  link.client = client;
  link.call = async (name, args = {}, callOptions) => {
    const rest = sdk === 'v1' ? [undefined, callOptions] : [callOptions];
    return (await client.callTool({ name, arguments: args }, ...rest)).content[0].text;
  };
  link.ready = client.connect(link.transport);
  return link.ready;
}

addEventListener('pageshow', ({ persisted }) => {
  window.wasCached = persisted;
});
Object.assign(window, { connect, links, leaveForLogin, resumableNames });
