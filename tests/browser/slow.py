"""The site behind a slow network. The cookie `latency` sets a browser's round trip, in seconds.

No POST is answered while the home has a file named `hold`.
"""

import time
from http.cookies import SimpleCookie

from django.conf import settings

from movielens.wsgi import application as site


def application(environ, start_response):
    asked = SimpleCookie(environ.get("HTTP_COOKIE", "")).get("latency")
    one_way = float(asked.value) / 2 if asked and not environ["PATH_INFO"].startswith("/static/") else 0
    time.sleep(one_way)
    answer = site(environ, start_response)
    time.sleep(one_way)
    while environ["REQUEST_METHOD"] == "POST" and (settings.TAGLENS_HOME / "hold").exists():
        time.sleep(0.02)
    return answer
