"""One host's cookies. With a jar for each host, no Domain attribute can carry one elsewhere."""

from email.message import Message
from http.client import HTTPResponse
from http.cookiejar import CookieJar
from io import BytesIO
from typing import cast
from urllib.request import Request
from urllib.response import addinfourl

from webarc_dagster.net.location import Location
from webarc_dagster.net.policy import HEADER_VALUE
from webarc_dagster.net.response import Response

_MAX_BYTES_PER_HOST = 8192
_OVERHEAD_BYTES_PER_COOKIE = 64


class HostCookies:
    def __init__(self) -> None:
        self._cookies: CookieJar | None = None  # Most hosts set none.

    def store(self, location: Location, response: Response) -> None:
        headers = Message()
        for line in response.headers.get_list("set-cookie"):
            headers["set-cookie"] = line
        if not headers:
            return
        jar = self._cookies = self._cookies or CookieJar()
        with addinfourl(BytesIO(), headers, str(location)) as urllib_response:
            jar.extract_cookies(cast(HTTPResponse, urllib_response), Request(str(location)))
        bytes_left = _MAX_BYTES_PER_HOST
        for cookie in reversed(list(jar)):
            size = len(f"{cookie.name}{cookie.value}{cookie.path}") + _OVERHEAD_BYTES_PER_COOKIE
            if size > bytes_left:
                jar.clear(cookie.domain, cookie.path, cookie.name)
            else:
                bytes_left -= size

    def header(self, location: Location) -> str | None:
        if not self._cookies:
            return None
        request = Request(str(location))
        self._cookies.add_cookie_header(request)
        value = request.get_header("Cookie", "")
        return value if HEADER_VALUE.fullmatch(value) else None
