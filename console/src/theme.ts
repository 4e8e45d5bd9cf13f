import { createTheme } from '@mantine/core';

/** Locking the scroll would inject a style tag, which the policy forbids. */
const overlay = { lockScroll: false, closeButtonProps: { 'aria-label': 'Close' } };

/** Defaults for the kit's components. Colours and fonts are in styles/base.css. */
export const theme = createTheme({
  respectReducedMotion: true,
  components: {
    Modal: { defaultProps: { ...overlay, centered: true } },
    Drawer: { defaultProps: { ...overlay, position: 'right' } },
    Switch: { defaultProps: { withThumbIndicator: false } },
    Button: { defaultProps: { size: 'xs' } },
    ActionIcon: { defaultProps: { variant: 'subtle', color: 'gray' } },
    Tooltip: {
      defaultProps: { openDelay: 300, fz: 'xs', events: { hover: true, focus: true, touch: false } },
    },
  },
});
