"""TLS is always verified. `ca_file` adds trust for one host, and removes none."""

import ssl
from pathlib import Path

import certifi

from webarc_dagster.errors import ConfigError

# OpenSSL's codes for a missing issuer and for a self-signed certificate.
_UNKNOWN_ISSUER = {2, 18, 19, 20, 21}


def check_ca_file(path: Path, setting: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ConfigError(f"{setting}.ca_file: {path} is not a readable PEM certificate") from None


def make_context(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certifi.where())
    context.set_alpn_protocols(["http/1.1"])
    if ca_file:
        context.load_verify_locations(ca_file)
        # So that the intermediate a server leaves out is enough.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def describe_error(error: ssl.SSLError, host: str) -> str:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return f"the TLS handshake with {host} failed ({error.reason or 'no reason given'})"
    detail = f"the certificate of {host} is not trusted ({error.verify_message})"
    if error.verify_code in _UNKNOWN_ISSUER:
        detail += (
            "; its chain is incomplete or ends at an unknown authority. "
            f'Add the missing certificate as ca_file under [hosts."{host}"]'
        )
    return detail
