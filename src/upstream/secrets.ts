import { unescape as percentDecode } from 'node:querystring';

const SECRET_NAME =
  /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|AUTHORIZATION|KEYS?$|(^|[_-])(KEY|PASS|PAT|AUTH|DSN)([_-]|$)|_PWD$/i;
/** Names such as TOKEN_FILE say where a secret is, which is what an error message needs to show. */
const LOCATION_NAME = /_(FILE|PATH|DIR|SOCK)$/i;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/]{1,256}(?=@)/g;
const URL_PREFIX_REACH = 260;
const URL_PASSWORD_REACH = 257;
/** Masking a shorter value, or a flag, would garble the log and hide nothing. */
const SHORTEST_SECRET = 4;
const FLAG = /^(true|false|none|null)$/i;

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A secret is printed a line at a time, without its scheme, or escaped for JSON or a URL. */
function spellingsOf(secret: string): string[] {
  return [...secret.split(/[\r\n]+/), secret.replace(/^(Bearer|Basic) /i, '')]
    .map((text) => text.trim())
    .filter((text) => text.length >= SHORTEST_SECRET && !FLAG.test(text))
    .flatMap((text) => [
      text,
      JSON.stringify(text).slice(1, -1),
      // The round trip replaces lone surrogates, on which encodeURIComponent throws.
      encodeURIComponent(Buffer.from(text).toString()),
    ]);
}

/** Hides one server's secrets in the text that it prints. */
export class Secrets {
  /** How much text must follow a position before it is known whether a secret spans it. */
  readonly reach: number;
  readonly #values: readonly string[];
  readonly #pattern: RegExp;

  constructor(env: Readonly<Record<string, string>>, args: readonly string[]) {
    const named = Object.entries(env)
      .filter(([name]) => SECRET_NAME.test(name) && !LOCATION_NAME.test(name))
      .map(([, value]) => value);
    const passwords = [...Object.values(env), ...args]
      .flatMap((text) => text.match(URL_PASSWORD) ?? [])
      .flatMap((password) => [password, percentDecode(password)]);
    // Longest first, so that a secret which starts with another is masked whole.
    this.#values = [...new Set([...named, ...passwords].flatMap(spellingsOf))].sort(
      (a, b) => b.length - a.length,
    );
    this.#pattern = new RegExp([URL_PASSWORD.source, ...this.#values.map(escapeRegExp)].join('|'), 'g');
    this.reach = URL_PREFIX_REACH + Math.max(URL_PASSWORD_REACH, this.#values[0]?.length ?? 0);
  }

  mask(text: string): string {
    return text.replace(this.#pattern, '***');
  }

  /** Masks the start of `text`, cut near `length` and never inside a secret, and says where it cut. */
  maskStart(text: string, length: number): { masked: string; cut: number } {
    const splitsCharacter = (text.codePointAt(length - 1) ?? 0) > 0xffff;
    const limit = splitsCharacter ? length - 1 : length;
    let masked = '';
    let cut = 0;
    for (const match of text.slice(0, limit + this.reach).matchAll(this.#pattern)) {
      // A URL's password is known by what precedes it, so one just past the limit goes with this piece.
      if (match.index >= limit + URL_PREFIX_REACH) break;
      masked += `${text.slice(cut, match.index)}***`;
      cut = match.index + match[0].length;
      if (cut >= limit) break;
    }
    return { masked: masked + text.slice(cut, limit), cut: Math.max(cut, limit) };
  }

  /** Masks a line that is still being written, and so may stop in the middle of a secret. */
  maskUnfinished(text: string): string {
    const masked = this.mask(text);
    const last = masked.length - SHORTEST_SECRET;
    for (let start = Math.max(0, masked.length - this.reach); start <= last; start++) {
      const end = masked.slice(start);
      if (this.#values.some((value) => value.startsWith(end))) return `${masked.slice(0, start)}***`;
    }
    return masked;
  }
}
