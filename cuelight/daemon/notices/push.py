"""Sends one notification through apprise. Standard input is [url, title, body, link]."""

import json
import logging
import os
import sys

HOPELESS = 2  # the exit code when trying again cannot help

if __name__ == "__main__":
    os.nice(10)  # loading apprise takes a while, and a press comes first
    import apprise

    logging.disable()  # its messages can quote the URL
    url, title, body, *links = json.load(sys.stdin)  # an earlier daemon that is still running sends no link
    services = apprise.Apprise()
    if not services.add(url):
        print("apprise does not know that kind of URL", file=sys.stderr)
        sys.exit(HOPELESS)
    for service in services:
        # With these, which ntfy, Bark and Pushover have, tapping the notification opens the pad.
        for option in "click", "supplemental_url":
            if any(links) and getattr(service, option, "unknown") is None:
                setattr(service, option, links[0])
    if not services.notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        sys.exit("the service refused it or could not be reached")
