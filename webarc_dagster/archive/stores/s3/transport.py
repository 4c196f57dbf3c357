"""Requests to one bucket, addressed and signed by a boto3 client but sent through urllib3.

A page is seven objects, and the client's own calls cost four times the CPU that these do.
"""

import os
import random
import time
from collections.abc import Callable, Mapping
from typing import IO, Any, TypeVar
from urllib.parse import quote, urlencode

import urllib3
from botocore.awsrequest import AWSRequest
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.httpsession import get_cert_path
from botocore.session import get_session
from botocore.utils import get_environ_proxies
from defusedxml import ElementTree

from webarc_dagster.archive.stores.base import Content
from webarc_dagster.errors import ArchiveError, ConfigError

Result = TypeVar("Result")

_MAX_ATTEMPTS = 5
_TIMEOUT = urllib3.Timeout(connect=10, read=60)
_TRANSIENT_CODES = {"RequestTimeout", "OperationAborted", "ExpiredToken", "IncompleteBody"}
_CONFIG_CODES = {"NoSuchBucket", "InvalidAccessKeyId", "SignatureDoesNotMatch", "AccessDenied"}


class S3Transport:
    """Safe to use from many threads."""

    def __init__(
        self,
        make_client: Callable[[], Any],
        bucket: str,
        prefix: str,
        connections: int,
        retry_pause: float,
    ) -> None:
        self._retry_pause = retry_pause
        self._name = f"the archive in s3://{bucket}/{prefix}".rstrip("/")
        self._prefix = prefix
        try:
            self._configure_from(make_client(), bucket)
        except NoCredentialsError:
            raise ConfigError(
                f"{self._name} needs credentials; set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
            ) from None
        except ClientError as error:
            details = error.response.get("Error", {})
            error_class = ConfigError if details.get("Code") in _CONFIG_CODES else ArchiveError
            cause = f"{details.get('Code')}: {details.get('Message')}"
            raise error_class(f"cannot open {self._name}: {cause}") from error
        except (BotoCoreError, ValueError) as error:
            raise ArchiveError(f"cannot open {self._name}: {error}") from error
        self._pool = _pool_for(self._base_url, connections)

    def _configure_from(self, client: Any, bucket: str) -> None:
        """One real call determines the endpoint, the style of address and the bucket's region."""

        def on_sign(request: Any, request_signer: Any, region_name: str, **_: object) -> None:
            self._base_url = request.url.partition("?")[0].rstrip("/")
            self._region = request.context.get("signing", {}).get("region") or region_name
            self._signer = request_signer

        client.meta.events.register("before-sign.s3.ListObjectsV2", on_sign)
        client.list_objects_v2(Bucket=bucket, Prefix=self._prefix, MaxKeys=1)
        client.close()

    def get(self, path: str, read_body: Callable[[IO[bytes]], Result]) -> Result | None:
        """`read_body` is called again if the connection breaks."""
        return self._send("GET", self._url(path), read_body)

    def etag(self, path: str) -> str | None:
        return self._send("HEAD", self._url(path), _etag)

    def put(self, path: str, content: Content) -> str | None:
        """The body's SHA-256 is signed, so the server refuses one that was damaged on the way."""
        return self._send("PUT", self._url(path), _etag, content)

    def delete(self, path: str) -> None:
        self._send("DELETE", self._url(path), _etag)

    def list_page(self, prefix: str, start_after: str) -> tuple[dict[str, str], str | None]:
        """Paths with their ETags, and where the next page starts if there is one."""
        query = {"list-type": "2", "prefix": self._prefix + prefix}
        query |= {"start-after": self._prefix + start_after} if start_after else {}
        url = f"{self._base_url}?{urlencode(query, quote_via=quote)}"
        root = self._send("GET", url, lambda body: ElementTree.fromstring(body.read()))
        if root is None or not root.tag.endswith("ListBucketResult"):
            raise ArchiveError(f"{self._name} failed: the server gave no listing")
        xmlns = root.tag.removesuffix("ListBucketResult")
        etags = {
            entry.findtext(f"{xmlns}Key")[len(self._prefix) :]: entry.findtext(f"{xmlns}ETag", "")
            for entry in root.findall(f"{xmlns}Contents")
        }
        has_more = root.findtext(f"{xmlns}IsTruncated") == "true" and etags
        # Consoles make an empty object to stand for a folder.
        files = {path: etag.strip('"') for path, etag in etags.items() if path[-1:] not in "/"}
        return files, max(etags) if has_more else None

    def _url(self, path: str) -> str:
        return f"{self._base_url}/{quote(self._prefix + path)}"

    def _send(
        self, method: str, url: str, read_body: Callable[[Any], Result], body: Content | None = None
    ) -> Result | None:
        """Every request here is safe to repeat. Returns None if there is no such file."""
        for attempt in range(_MAX_ATTEMPTS):
            if attempt:
                time.sleep(random.uniform(0, self._retry_pause * 2**attempt))
            try:
                response = self._pool.urlopen(
                    method,
                    url,
                    body=body,
                    headers=self._signed_headers(method, url, body),
                    **_RAW_RESPONSE,
                )
                try:
                    if 200 <= response.status < 300:
                        return read_body(response)
                    code = _error_code(response.read())
                finally:
                    response.drain_conn()
                    response.release_conn()
            except (urllib3.exceptions.HTTPError, ElementTree.ParseError) as error:
                cause = str(error)
                continue
            except (BotoCoreError, ClientError, OSError) as error:
                raise ArchiveError(f"{self._name} failed: {error}") from error
            if response.status == 404 and method != "PUT" and code != "NoSuchBucket":
                return None
            cause = f"HTTP {response.status} {code}".strip()
            if response.status < 500 and response.status != 429 and code not in _TRANSIENT_CODES:
                break
        raise ArchiveError(f"{self._name} failed: {cause}, on {method} {url}")

    def _signed_headers(self, method: str, url: str, body: Content | None) -> Mapping[str, str]:
        headers = {}
        if body is not None:
            size = len(body) if isinstance(body, bytes) else body.seek(0, os.SEEK_END)
            # No browser runs a fetched page that is served with this type.
            headers = {"Content-Length": str(size), "Content-Type": "application/octet-stream"}
            if not isinstance(body, bytes):
                body.seek(0)
        request = AWSRequest(method, url, headers, body)
        self._signer.get_auth_instance("s3", self._region, "s3v4").add_auth(request)
        return dict(request.headers.items())


_RAW_RESPONSE: Any = {"preload_content": False, "decode_content": False, "redirect": False}


def _pool_for(url: str, connections: int) -> urllib3.PoolManager:
    """With the proxy and the certificate authorities that boto3 would use."""
    options: dict[str, Any] = {
        "maxsize": connections,
        "timeout": _TIMEOUT,
        "retries": False,
        "blocksize": 1 << 18,
    }
    scheme = url.partition(":")[0]
    if scheme == "https":
        bundle = get_session().get_config_variable("ca_bundle") or os.getenv("REQUESTS_CA_BUNDLE")
        options["ssl_context"] = urllib3.util.create_urllib3_context()
        options["ssl_context"].load_verify_locations(bundle or get_cert_path(True))
    if not (proxy := get_environ_proxies(url).get(scheme)):
        return urllib3.PoolManager(**options)
    address = urllib3.util.parse_url(proxy if "//" in proxy else f"http://{proxy}")
    headers = urllib3.make_headers(proxy_basic_auth=address.auth)
    return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=headers, **options)


def _etag(response: urllib3.BaseHTTPResponse) -> str:
    return response.headers.get("ETag", "").strip('"')


def _error_code(body: bytes) -> str:
    code = body.partition(b"<Code>")[2].partition(b"<")[0]
    return code.decode() if code.isalnum() else ""
