import { Pagination } from '@mantine/core';
import { type ReactNode, useEffect } from 'react';
import { refine, useAddress } from '../address.js';
import type { Page } from '../api/contract.js';
import { type Polled, usePolled } from '../api/queries.js';
import { count } from '../format.js';
import type { Filters } from './filters.js';

const PAGE_SIZE = 50;

function usePageNumber(): number {
  const number = Number(useAddress().parameters.page);
  return Number.isSafeInteger(number) && number > 1 ? number : 1;
}

const turnTo = (page: number): void => refine({ page: page > 1 ? page : '' });

/** Polls the page of a list that the address names. */
export function usePage<Item>(path: string, filters: Filters): Polled<Page<Item>> {
  return usePolled(path, { ...filters, offset: (usePageNumber() - 1) * PAGE_SIZE, limit: PAGE_SIZE });
}

export function Paging({ total }: { total: number }): ReactNode {
  const page = usePageNumber();
  const last = Math.max(1, Math.ceil(total / PAGE_SIZE));
  // The list may shrink under the reader.
  useEffect(() => {
    if (page > last) turnTo(last);
  }, [page, last]);
  if (total === 0) return undefined;
  return (
    <footer className="paging">
      <span className="quiet grow">
        {count((page - 1) * PAGE_SIZE + 1)}–{count(Math.min(page * PAGE_SIZE, total))} of {count(total)}
      </span>
      <Pagination
        size="sm"
        total={last}
        value={page}
        onChange={turnTo}
        hideWithOnePage
        getControlProps={(control) => ({ 'aria-label': `Go to the ${control} page` })}
      />
    </footer>
  );
}
