import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import Slugger from 'github-slugger';
import { expect, test } from 'vitest';
import { CHECKOUT, PAGES, tokensOf } from './manual.js';

const links = PAGES.flatMap((page) =>
  tokensOf(page, 'link', 'image')
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split('#');
      return { page, href, anchor, target: path ? posix.join(posix.dirname(page), path) : page };
    }),
);

const describe = ({ page, href }) => `${page}: ${href}`;

function anchorsOf(page: string) {
  const slugger = new Slugger();
  return tokensOf(page, 'heading').map(({ text }) => slugger.slug(text));
}

test('every relative link leads to a file', () => {
  expect(links.filter(({ target }) => !existsSync(join(CHECKOUT, target))).map(describe)).toEqual([]);
});

test('every anchor is a heading of its page', () => {
  const isBroken = ({ target, anchor }) =>
    anchor && !(PAGES.includes(target) && anchorsOf(target).includes(anchor));
  expect(links.filter(isBroken).map(describe)).toEqual([]);
});

test('the README leads to every page', () => {
  const listed = links.filter(({ page }) => page === 'README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => page !== 'README.md' && !listed.includes(page))).toEqual([]);
});
