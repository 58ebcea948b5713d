"""A self-signed certificate for one address, kept so that a phone accepts it only once."""

import os
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

LIFETIME = timedelta(days=800)  # Apple's systems refuse more than 825
RENEWED_WITHIN = timedelta(days=30)


def self_signed(folder: Path, address: str) -> Path:
    """One PEM file, with the key and the certificate."""
    path, today = folder / f"{address}.pem", datetime.now(UTC)
    with suppress(OSError, ValueError):  # A missing or damaged certificate is made afresh.
        check(path, None)
        if _load(path).not_valid_after_utc > today + RENEWED_WITHIN:
            return path
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Cuelight")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(today - timedelta(days=1))
        .not_valid_after(today + LIFETIME)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    draft = path.with_suffix(".draft")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(secret + certificate.public_bytes(pem))
    return draft.replace(path)


def check(certificate: Path, key: Path | None) -> None:
    """Raises OSError unless a server could use them."""
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")


def fingerprint(path: Path) -> str:
    return _load(path).fingerprint(hashes.SHA256()).hex(":").upper()


def _load(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(path.read_bytes())
