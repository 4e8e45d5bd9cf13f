import { expect, test } from 'vitest';
import { toBytes, toText } from '../../src/message/bytes.js';
import { metaStamp } from '../../src/message/edit.js';
import { readMessage } from '../../src/message/read.js';

const _meta = { who: 'Zoë' };

test.each([
  ['', { _meta }],
  [',"params":{ }', { _meta }],
  [',"params": {"a":{"_meta":1} } ', { a: { _meta: 1 }, _meta }],
  [',"params":{"_meta":{"who":0,"progressToken":5}}', { _meta: { ..._meta, progressToken: 5 } }],
])('stamps a request with %j', (members, params) => {
  const request = readMessage(toBytes(`{"jsonrpc":"2.0","method":"m"${members},"id":1}`));
  const stamped = metaStamp(_meta)(request).withId(22);
  expect(JSON.parse(toText(stamped.bytes))).toEqual({ jsonrpc: '2.0', method: 'm', params, id: 22 });
  expect(stamped.params).toEqual(params);
});
