"""Fetches a photo, document or voice note from Twilio."""

import re
import time
from urllib.parse import urljoin, urlsplit

import requests

from channels.messages import ChannelError

LARGEST_MEDIA = 20 * 2**20
MOST_REDIRECTS = 3
TIMEOUT_SECONDS, TOTAL_SECONDS = 15, 120


def download(url: str, account_url: str, credentials: tuple[str, str]) -> bytes:
    """The credentials go only to our own account's address, and never along a redirect."""
    if not re.fullmatch(re.escape(account_url) + r"/Messages/\w+/Media/\w+", url, re.ASCII):
        raise ChannelError("Its address is not in the shop's Twilio account", "failed")
    schemes, deadline = ("https", urlsplit(account_url).scheme), time.monotonic() + TOTAL_SECONDS
    try:
        for hop in range(MOST_REDIRECTS + 1):
            auth = None if hop else credentials
            with requests.get(url, auth=auth, stream=True, allow_redirects=False, timeout=TIMEOUT_SECONDS) as response:
                if not response.is_redirect:
                    return _content(response, deadline)
                url = urljoin(url, response.headers["Location"])
            if urlsplit(url).scheme not in schemes:
                break
    except (requests.RequestException, ValueError) as error:
        raise ChannelError("Twilio could not be reached") from error
    raise ChannelError("Twilio's redirect could not be followed safely", "failed")


def _content(response: requests.Response, deadline: float) -> bytes:
    if response.status_code != 200:  # even a 404 passes: the file can lag behind its webhook
        raise ChannelError(f"Twilio answered HTTP {response.status_code}")
    too_large = ChannelError(f"It is larger than {LARGEST_MEDIA // 2**20} MB. Open it in Twilio's console", "failed")
    if int(response.headers.get("Content-Length", 0)) > LARGEST_MEDIA:
        raise too_large
    content = bytearray()
    for chunk in response.iter_content(2**16):
        content += chunk
        if len(content) > LARGEST_MEDIA:
            raise too_large
        if time.monotonic() > deadline:
            raise ChannelError("The download was too slow")
    return bytes(content)
