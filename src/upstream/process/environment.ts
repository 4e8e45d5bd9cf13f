import type { Environment } from '../../config/types.js';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** What programs need to find their files, their language, a display and the network. */
const SYSTEM_VARIABLES = new Set(
  words(`
    PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE TMPDIR TMP TEMP __CF_USER_TEXT_ENCODING
    DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
  `),
);
const SYSTEM_FAMILIES = /^(LC|XDG)_/;
const WINDOWS_VARIABLES = new Set(
  words(`
    PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR OS COMPUTERNAME NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE
    USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA ALLUSERSPROFILE PUBLIC
    PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 COMMONPROGRAMFILES COMMONPROGRAMFILES(X86)
    PSMODULEPATH
  `),
);

/** The variables that a server starts with. Its `own` always win, whatever their names. */
export function childEnvironment(
  own: Readonly<Record<string, string>>,
  inheritEnv: boolean,
  host: Environment = process.env,
  platform: NodeJS.Platform = process.platform,
): Record<string, string> {
  const windows = platform === 'win32';
  const keyOf = (name: string): string => (windows ? name.toUpperCase() : name);
  const passes = (key: string): boolean =>
    inheritEnv
      ? !key.startsWith('MOORAGE_')
      : SYSTEM_VARIABLES.has(key) || SYSTEM_FAMILIES.test(key) || (windows && WINDOWS_VARIABLES.has(key));

  const variables = new Map<string, [string, string]>();
  for (const [name, value] of Object.entries(host)) {
    if (value !== undefined && passes(keyOf(name))) variables.set(keyOf(name), [name, value]);
  }
  for (const [name, value] of Object.entries(own)) variables.set(keyOf(name), [name, value]);
  return Object.fromEntries(variables.values());
}
