import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

/** One DER value. Each part is bytes or hex. */
function der(tag: number, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part, 'hex')));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const time = (text: string) => der(0x17, Buffer.from(text));

const ECDSA_WITH_SHA256 = sequence(der(0x06, '2a8648ce3d040302'));
const COMMON_NAME = sequence(der(0x31, sequence(der(0x06, '550403'), der(0x0c, Buffer.from('test')))));
const LOOPBACK_ALT_NAME = sequence(der(0x06, '551d11'), der(0x04, sequence(der(0x87, '7f000001'))));

/** A new self-signed certificate for 127.0.0.1, so that tests need neither OpenSSL nor a committed key. */
export function certificate() {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signed = sequence(
    der(0xa0, der(0x02, '02')),
    der(0x02, '01'),
    ECDSA_WITH_SHA256,
    COMMON_NAME,
    sequence(time('200101000000Z'), time('491231000000Z')),
    COMMON_NAME,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(LOOPBACK_ALT_NAME)),
  );
  const whole = sequence(signed, ECDSA_WITH_SHA256, der(0x03, '00', sign('sha256', signed, privateKey)));
  return { cert: `${new X509Certificate(whole)}`, key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
}
