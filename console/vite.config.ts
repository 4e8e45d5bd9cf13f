import { defineConfig } from 'vite';

export default defineConfig({
  // Relative addresses keep working behind a proxy that adds a path prefix.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The content security policy allows no inline fonts.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    // "use client" means nothing without server rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
});
