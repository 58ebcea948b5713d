"""Sends one notification through apprise. Standard input is [url, title, body, link]."""

import json
import logging
import os
import sys

NO_RETRY = 2  # an exit code
UNKNOWN_URL = "apprise does not know that kind of URL"

if __name__ == "__main__":
    os.nice(10)  # Loading apprise takes a while, and a press comes first.
    import apprise

    logging.disable()  # Its messages can quote the URL.
    url, title, body, link = json.load(sys.stdin)
    services = apprise.Apprise()
    if not services.add(url):
        print(UNKNOWN_URL, file=sys.stderr)
        sys.exit(NO_RETRY)
    for service in services:
        # With these, which ntfy, Bark and Pushover have, tapping the notification opens the pad.
        for option in "click", "supplemental_url":
            if link and getattr(service, option, "unknown") is None:
                setattr(service, option, link)
    if not services.notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        sys.exit("the service refused it or could not be reached")
