"""Certificates for loopback, from an authority that lasts one test."""

import ssl
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from .programs import coarse_time, wait_for

LOOPBACK = "DNS:localhost,IP:127.0.0.1,IP:::1"


def openssl(*arguments):
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


class Pair(NamedTuple):
    certificate: Path
    key: Path

    @property
    def flags(self):
        return "--tls-cert", self.certificate, "--tls-key", self.key

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self)
        return context


def _request(name, out, *more):
    pair = Pair(Path(f"{name}.crt").resolve(), Path(f"{name}.key").resolve())
    key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", pair.key
    openssl("req", *key, "-subj", f"/CN={name}", "-out", out, *more)
    return pair


class Authority:
    """Its files go into the current folder."""

    def __init__(self, name="authority"):
        usage = "-addext", "keyUsage=keyCertSign"
        self.file, self._key = _request(name, f"{name}.crt", "-x509", *usage)

    def issue(self, name="server", names=LOOPBACK, days=1):
        pair = _request(name, "request.pem", "-addext", f"subjectAltName={names}")
        signer = "-CA", self.file, "-CAkey", self._key, "-copy_extensions", "copy"
        openssl("x509", "-req", "-in", "request.pem", *signer, "-days", days, "-out", pair[0])
        return pair

    def issue_expired(self, name):
        """Newer OpenSSLs write no certificate that ends before it begins."""
        pair = self.issue(name, days=0)
        ended = int(time.time())
        wait_for(lambda: coarse_time() > ended)
        return pair

    def client_context(self):
        return ssl.create_default_context(cafile=self.file)
