import { ActionIcon, Tooltip } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  readonly icon: LucideIcon;
  readonly label: string;
  readonly onClick: () => void;
}

export function IconButton({ icon: Icon, label, onClick }: Props): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={onClick}>
        <Icon />
      </ActionIcon>
    </Tooltip>
  );
}
