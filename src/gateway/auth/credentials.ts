import type { OidcSettings, TeamSettings } from '../../config/team.js';
import type { Accounts } from '../limits/accounts.js';
import { hashOf } from '../token.js';
import { Credential } from './credential.js';
import type { Issuer } from './issuer.js';
import { Denial, Policy, type Proof, WRONG_TOKEN } from './policy.js';

const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]+$/;
/** Of the tokens that are remembered, in all. Some 20,000 JWTs of the usual size. */
const MAX_REMEMBERED_BYTES = 16 * 1024 * 1024;
const MAX_VERIFYING = 2000;
const TOO_MANY = new Denial(`${MAX_VERIFYING} tokens are waiting to be checked`, 'unavailable');

function sourceOfKeys(oidc: OidcSettings | undefined): string {
  return JSON.stringify([oidc?.issuer, oidc?.jwksUri, oidc?.caFile]);
}

/** Turns the tokens of principals into credentials, and remembers them so that each is checked once. */
export class Credentials {
  policy: Policy;
  /** By token, oldest first. */
  private readonly remembered = new Map<string, Credential>();
  private rememberedBytes = 0;
  private issuer: Promise<Issuer> | undefined;
  private verifying = 0;

  constructor(
    settings: TeamSettings,
    private readonly accounts: Accounts,
  ) {
    this.policy = new Policy(settings);
  }

  reload(settings: TeamSettings): void {
    if (sourceOfKeys(settings.oidc) !== sourceOfKeys(this.policy.settings.oidc)) this.forgetIssuer();
    this.policy = new Policy(settings);
  }

  /** A promise only for a JWT that has not been seen before. */
  of(token: string): Credential | Denial | Promise<Credential | Denial> {
    const known = this.remembered.get(token);
    if (known?.rights) return known;
    const named = this.accept(token, { sha256: hashOf(token) });
    const { oidc } = this.policy.settings;
    if (named !== WRONG_TOKEN || !oidc || !JWT_SHAPE.test(token)) return named;
    return this.verifying < MAX_VERIFYING ? this.verify(token, oidc) : TOO_MANY;
  }

  /** Forgets the issuer's keys, and all that they proved. */
  private forgetIssuer(): void {
    this.issuer = undefined;
    this.remembered.clear();
    this.rememberedBytes = 0;
  }

  private async verify(token: string, oidc: OidcSettings): Promise<Credential | Denial> {
    this.issuer ??= import('./issuer.js').then(({ Issuer }) => new Issuer(oidc));
    const { issuer } = this;
    this.verifying++;
    const proof = await (await issuer).verify(token);
    this.verifying--;
    if (issuer !== this.issuer) return this.of(token);
    return proof instanceof Denial ? proof : this.accept(token, proof);
  }

  private accept(token: string, proof: Proof): Credential | Denial {
    const standing = this.policy.judge(proof);
    if (standing instanceof Denial) return standing;
    const credential = new Credential(this, proof, standing, this.accounts.of(standing.name));
    this.forget(token);
    this.remembered.set(token, credential);
    this.rememberedBytes += token.length;
    for (const [oldest, { validUntil }] of this.remembered) {
      if (this.rememberedBytes <= MAX_REMEMBERED_BYTES && validUntil > Date.now()) break;
      this.forget(oldest);
    }
    return credential;
  }

  private forget(token: string): void {
    if (this.remembered.delete(token)) this.rememberedBytes -= token.length;
  }
}
