import { Button, Group, Modal, Notification } from '@mantine/core';
import { type ReactNode, useEffect } from 'react';
import { notice, perform, unconfirmed } from '../api/actions.js';
import { useStore } from '../store.js';

const NOTICE_MS = 4000;

export function Confirmation(): ReactNode {
  const action = useStore(unconfirmed);
  const close = (): void => unconfirmed.set(undefined);
  const confirm = (): void => {
    close();
    if (action) void perform(action);
  };
  const { title, effect, button } = action?.confirmation ?? {};
  return (
    <Modal opened={action !== undefined} onClose={close} title={title} transitionProps={{ exitDuration: 0 }}>
      <p>{effect}</p>
      <Group justify="end" gap="xs" mt="lg">
        <Button variant="default" onClick={close} data-autofocus>
          Cancel
        </Button>
        <Button color="red" onClick={confirm}>
          {button}
        </Button>
      </Group>
    </Modal>
  );
}

/** The outcome of the latest action. An error stays until it is dismissed. */
export function Notices(): ReactNode {
  const shown = useStore(notice);
  useEffect(() => {
    if (!shown || shown.isError) return;
    const timer = setTimeout(() => notice.set(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    shown && (
      <Notification
        className="notice"
        color={shown.isError ? 'red' : 'teal'}
        withBorder
        onClose={() => notice.set(undefined)}
        closeButtonProps={{ 'aria-label': 'Dismiss' }}
      >
        {shown.text}
      </Notification>
    )
  );
}
