"""An operator, an account and a user of NATS, as its `nsc` tool would make them."""

import base64
import binascii
import json
from pathlib import Path

from .certificates import openssl

PREFIXES = {"operator": 14 << 3, "account": 0, "user": 20 << 3}
SEED_PREFIX = 18 << 3
UNLIMITED = {"subs": -1, "data": -1, "payload": -1}


def encode_key(data):
    checked = data + binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(checked).decode().rstrip("=")


def encode_part(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Identity:
    def __init__(self, kind, name):
        self.kind = kind
        self.file = f"{name}.der"
        openssl("genpkey", "-algorithm", "ed25519", "-outform", "DER", "-out", self.file)
        openssl("pkey", "-in", self.file, "-pubout", "-outform", "DER", "-out", "public.der")
        prefix = PREFIXES[kind]
        self.key = encode_key(bytes([prefix]) + Path("public.der").read_bytes()[-32:])
        seed_prefix = bytes([SEED_PREFIX | prefix >> 5, (prefix & 31) << 3])
        self.seed = encode_key(seed_prefix + Path(self.file).read_bytes()[-32:])

    def vouch_for(self, other, **facts):
        header = {"typ": "JWT", "alg": "ed25519-nkey"}
        claims = {"iss": self.key, "sub": other.key, "iat": 1}
        claims["nats"] = {"type": other.kind, "version": 2, **facts}
        text = ".".join(encode_part(json.dumps(part).encode()) for part in (header, claims))
        Path("signed").write_text(text)
        openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.file, "-in", "signed", "-out", "seal")
        return f"{text}.{encode_part(Path('seal').read_bytes())}"


def write_credentials(path):
    """Returns the configuration of a server that takes this user alone."""
    operator, user = Identity("operator", "operator"), Identity("user", "user")
    system, games = Identity("account", "system"), Identity("account", "games")
    Path(path).write_text(
        f"-----BEGIN NATS USER JWT-----\n{games.vouch_for(user, **UNLIMITED)}\n"
        "------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed}\n------END USER NKEY SEED------\n"
    )
    limits = {**UNLIMITED, "conn": -1, "wildcards": True}
    storage = dict.fromkeys(["mem_storage", "disk_storage", "streams", "consumer"], -1)
    accounts = {
        system.key: operator.vouch_for(system, limits=limits),
        games.key: operator.vouch_for(games, limits=limits | storage),
    }
    return (
        f"operator: {operator.vouch_for(operator)}\nsystem_account: {system.key}\n"
        f"resolver: MEMORY\nresolver_preload: {json.dumps(accounts)}"
    )
