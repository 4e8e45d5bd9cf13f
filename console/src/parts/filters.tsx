import { Button, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedValue, useHotkeys } from '@mantine/hooks';
import { Pause, Play, Search } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { refine, useAddress } from '../address.js';
import { useStatus } from '../api/queries.js';

const TYPING_MS = 200;

export type Filters = Readonly<Record<'server' | 'q' | 'outcome', string | undefined>>;

/** The filters in the address. The text follows once the user stops typing. */
export function useFilters(): Filters {
  const { server, q, outcome } = useAddress().parameters;
  return { server, q: useDebouncedValue(q, TYPING_MS)[0], outcome };
}

export const isFiltered = (filters: Filters): boolean => Object.values(filters).some(Boolean);

export function ClearFilters(): ReactNode {
  return (
    <Button variant="default" onClick={() => refine({ server: '', q: '', outcome: '', page: '' })}>
      Clear the filters
    </Button>
  );
}

interface ChoiceProps {
  readonly name: 'server' | 'outcome';
  readonly values: readonly string[];
}

export function ChoiceFilter({ name, values }: ChoiceProps): ReactNode {
  const chosen = useAddress().parameters[name] ?? '';
  // An address may name a server that has since gone.
  const choices = [...new Set(['', ...values, chosen])];
  return (
    <NativeSelect
      size="xs"
      w={150}
      aria-label={`Filter by ${name}`}
      data={choices.map((value) => ({ value, label: value || `All ${name}s` }))}
      value={chosen}
      onChange={({ target }) => refine({ [name]: target.value, page: '' })}
    />
  );
}

export function ServerFilter(): ReactNode {
  return <ChoiceFilter name="server" values={useStatus().servers.map(({ name }) => name)} />;
}

export function FilterBar({ hint, children }: { hint: string; children?: ReactNode }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useHotkeys([['/', () => input.current?.focus()]]);
  return (
    <div className="toolbar">
      <TextInput
        ref={input}
        type="search"
        size="xs"
        w={280}
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder={hint}
        leftSection={<Search />}
        rightSection={<kbd aria-hidden>/</kbd>}
        rightSectionPointerEvents="none"
        value={useAddress().parameters.q ?? ''}
        onChange={({ target }) => refine({ q: target.value, page: '' })}
      />
      <ServerFilter />
      {children}
    </div>
  );
}

export function FreezeButton({ isFrozen, toggle }: { isFrozen: boolean; toggle: () => void }): ReactNode {
  return (
    <Button
      variant={isFrozen ? 'filled' : 'default'}
      leftSection={isFrozen ? <Play /> : <Pause />}
      onClick={toggle}
    >
      {isFrozen ? 'Follow' : 'Freeze'}
    </Button>
  );
}
