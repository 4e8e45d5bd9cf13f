import { MIB } from '../../config/quantities.js';
import type { Limits, PrincipalLimits, TeamSettings } from '../../config/team.js';

const TOTAL: Limits = {
  maxSessions: 100_000,
  maxCalls: 100_000,
  maxWaitingCalls: 50_000,
  maxRequestsPerSecond: 200_000,
  maxBufferedBytes: 1024 * MIB,
};

const PER_PRINCIPAL: Limits = {
  maxSessions: 2000,
  maxCalls: 2000,
  maxWaitingCalls: 500,
  maxRequestsPerSecond: 2000,
  maxBufferedBytes: 256 * MIB,
};

export function totalLimits({ limits }: TeamSettings): Limits {
  return { ...TOTAL, ...limits?.total };
}

/** Unless the config says so, one principal never gets more than half of the total. */
export function principalLimits(settings: TeamSettings): PrincipalLimits {
  const total = totalLimits(settings);
  const keys = Object.keys(PER_PRINCIPAL) as (keyof Limits)[];
  const capped = keys.map((key) => [key, Math.min(PER_PRINCIPAL[key], Math.ceil(total[key] / 2))]);
  return { ...Object.fromEntries(capped), ...settings.limits?.perPrincipal };
}
