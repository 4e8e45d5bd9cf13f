import { Loader } from '@mantine/core';
import { CircleX, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from './empty.js';
import { ClearFilters, type Filters, isFiltered } from './filters.js';

const LEAST_WIDTH = 150;

/** A column without a width shares what the others leave. */
export interface Column {
  readonly title: string;
  readonly width?: number;
  readonly isNumber?: boolean;
  /** Only screen readers get its title. */
  readonly isUntitled?: boolean;
}

interface TableProps {
  readonly label: string;
  readonly columns: readonly Column[];
  readonly isDense?: boolean;
  /** New rows come at the bottom, and the view stays there until the user scrolls away. */
  readonly readsDown?: boolean;
  readonly children: ReactNode;
}

/** Cells are plain elements and widths are fixed, so that hundreds of them can change each second. */
export function Table({ label, columns, isDense, readsDown, children }: TableProps): ReactNode {
  const minWidth = columns.reduce((sum, { width = LEAST_WIDTH }) => sum + width, 0);
  return (
    <div className={readsDown ? 'table-frame reads-down' : 'table-frame'}>
      <table aria-label={label} style={{ minWidth }} className={isDense ? 'table dense' : 'table'}>
        <thead>
          <tr>
            {columns.map(({ title, width, isNumber, isUntitled }) => (
              <th key={title} style={{ width }} className={isNumber ? 'number' : undefined}>
                {isUntitled ? <span className="unseen">{title}</span> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

interface ListingProps extends Omit<TableProps, 'children'> {
  /** Undefined until the first answer. */
  readonly rows: readonly ReactNode[] | undefined;
  readonly error: Error | undefined;
  readonly filters: Filters;
  /** Shown when there is nothing even without filters. */
  readonly empty: ReactNode;
}

/** A table, or the reason that there is none. */
export function Listing({ rows, error, filters, empty, ...table }: ListingProps): ReactNode {
  if (rows?.length) return <Table {...table}>{rows}</Table>;
  if (error) {
    return (
      <Empty icon={CircleX} title="This list cannot be loaded">
        {error.message}.
      </Empty>
    );
  }
  if (!rows) return <Loader aria-label="Loading" size="sm" m="auto" />;
  if (!isFiltered(filters)) return empty;
  return <Empty icon={SearchX} title="Nothing matches" action={<ClearFilters />} />;
}
