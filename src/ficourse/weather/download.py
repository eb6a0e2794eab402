"""The one network request that the course ever makes."""

import os
import time

import requests

from ..errors import CourseError
from ..files import parse_number
from .parsing import COLUMNS
from .published import STATION, YEAR

SERVICE = "https://dataset.api.hub.geosphere.at/v1/station/historical/klima-v2-1d"
MAX_REPLY_BYTES = 2**20


def download() -> str:
    if os.environ.get("FICOURSE_OFFLINE", "") not in ("", "0"):
        raise CourseError("FICOURSE_OFFLINE is set")
    seconds = parse_number(os.environ.get("FICOURSE_WEATHER_TIMEOUT") or "20")
    if seconds is None or seconds <= 0:
        raise CourseError("FICOURSE_WEATHER_TIMEOUT is not a number of seconds")
    address = os.environ.get("FICOURSE_WEATHER_URL", SERVICE)
    query = {
        "parameters": ",".join(COLUMNS),
        "station_ids": STATION,
        "start": f"{YEAR}-01-01",
        "end": f"{YEAR}-12-31",
    }
    deadline, body = time.monotonic() + seconds, b""
    try:
        with requests.get(address, query, timeout=seconds, stream=True) as reply:
            if reply.status_code == 429:
                wait = reply.headers.get("ratelimit-reset", "some")
                raise CourseError(f"the archive has had too many requests (429) and asks for {wait} seconds' rest")
            for chunk in reply.iter_content(256):
                body += chunk
                if time.monotonic() > deadline:
                    raise requests.Timeout
                if len(body) > MAX_REPLY_BYTES:
                    raise CourseError("the reply is far larger than a year of weather")
    except requests.Timeout:
        raise CourseError(f"the archive timed out after {seconds:g} seconds") from None
    except requests.RequestException as error:
        raise CourseError(f"the archive could not be reached ({type(error).__name__})") from None
    text = body.decode("utf-8", "replace")
    if not reply.ok:
        raise CourseError(f"the archive answered {reply.status_code}, {text[:200]!r}")
    return text
