import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { checkServerIdentity, type PeerCertificate } from "node:tls";

import NodeSocket from "ws";

import { OrreryError } from "../errors.js";

function readAuthorities(path: string): string {
  try {
    const text = readFileSync(path, "utf8");
    if (!text.includes("-----BEGIN ")) {
      throw new Error("it should be UTF-8 text with a block -----BEGIN CERTIFICATE-----");
    }
    return text;
  } catch (error) {
    throw new OrreryError("bad_args", `the CA file ${path}: ${(error as Error).message}`);
  }
}

// Some releases of Node, such as Debian 13's, look for an IPv6 address among a certificate's names.
function checkIdentity(host: string, certificate: PeerCertificate): Error | undefined {
  const hasAddress = isIPv6(host) && new X509Certificate(certificate.raw).checkIP(host);
  return hasAddress ? undefined : checkServerIdentity(host, certificate);
}

// Like a browser's, it gives one message to a task. So the code after an `await` runs before the
// next message is read.
export function openSocket(url: URL, maxMessageBytes: number, caFile?: string): WebSocket {
  const options = {
    maxPayload: maxMessageBytes,
    allowSynchronousEvents: false,
    perMessageDeflate: false,
    ca: caFile === undefined ? undefined : readAuthorities(caFile),
    checkServerIdentity: checkIdentity as never, // the types of `ws` have it wrong
    rejectUnauthorized: true, // whatever the environment says
  };
  return new NodeSocket(url, options) as unknown as WebSocket;
}
