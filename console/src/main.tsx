import '@fontsource-variable/inter';
import '@mantine/core/styles.css';
import './styles/base.css';
import './styles/shell.css';
import './styles/parts.css';
import './styles/table.css';
import { MantineProvider } from '@mantine/core';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries } from './api/queries.js';
import { takeTokenFromAddress } from './api/token.js';
import { App } from './shell/app.js';
import { theme } from './theme.js';

takeTokenFromAddress();
addEventListener('hashchange', takeTokenFromAddress);

createRoot(document.getElementById('root') as HTMLElement).render(
  // The policy forbids style tags, so the kit's variables and global classes come from its stylesheet alone.
  <MantineProvider theme={theme} defaultColorScheme="auto" withCssVariables={false} withGlobalClasses={false}>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </MantineProvider>,
);
