import { config } from 'zod';

// The SDK's schemas would probe for eval as they load, which the policy reports as a violation.
config({ jitless: true });
