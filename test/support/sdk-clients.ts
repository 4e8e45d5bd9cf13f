import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

const ANY_RESULT = z.looseObject({});

function sdk(name: string, Client, Stdio, Http) {
  return {
    name,
    stdio: (config) => new Stdio({ ...config, stderr: 'ignore' }),
    http: (url: string, token: string, options = {}) =>
      new Http(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } }, ...options }),

    /** `answers` maps the methods that the server may ask to functions of their params. */
    async connect(transport, { capabilities = {}, answers = {} } = {}) {
      const client = new Client({ name: 'test', version: '1.0.0' }, { capabilities });
      const notifications = [];
      const errors: string[] = [];
      client.fallbackRequestHandler = async ({ method, params }) => answers[method](params);
      client.fallbackNotificationHandler = async (notification) => void notifications.push(notification);
      client.onerror = (error) => errors.push(error.message);
      onTestFinished(() => client.close());
      await client.connect(transport);
      const request = (method: string, params?: object, options?: object) =>
        client.request({ method, params }, ANY_RESULT, options);
      return {
        client,
        errors,
        request,
        call: (name: string, args = {}, options?: object) =>
          request('tools/call', { name, arguments: args }, options),
        /** The params of each notification so far with this method. */
        heard: (method: string) => notifications.filter((n) => n.method === method).map((n) => n.params),
      };
    },
  };
}

/** The official clients, behind one face. */
export const SDKS = [
  sdk('v1', ClientV1, StdioV1, HttpV1),
  sdk('v2', v2.Client, StdioV2, v2.StreamableHTTPClientTransport),
];
