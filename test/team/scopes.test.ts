import { expect, test } from 'vitest';
import { BLANK_MEMO, HeldScopes, MAX_SCOPES } from '../../src/gateway/cluster/held-scopes.js';
import { nameOf } from '../../src/gateway/cluster/names.js';

test("one principal cannot take more than half of a replica's scopes", () => {
  const held = [];
  const scopes = new HeldScopes({ all: [] }, { adopt: (holding) => held.push(holding) });
  const [ada, bob, eve] = ['ada', 'bob', 'eve'].map((name) => ({ name }));
  const takeHalf = (principal) => {
    for (let n = 0; n < MAX_SCOPES / 2; n++)
      scopes.take(nameOf('scope', principal, undefined, `${n}`), `${n}`, principal, { memo: BLANK_MEMO });
  };
  takeHalf(ada);
  expect(scopes.refusalFor(ada)).toContain('of this principal');
  expect(scopes.refusalFor(bob)).toBeUndefined();
  takeHalf(bob);
  expect(scopes.refusalFor(eve)).toContain(`${MAX_SCOPES} scopes`);
  held.at(-1).lost();
  expect(scopes.refusalFor(bob)).toBeUndefined();
});
