import { operatorToken } from '../gateway/token.js';

export function printToken(): void {
  process.stdout.write(`${operatorToken()}\n`);
}
