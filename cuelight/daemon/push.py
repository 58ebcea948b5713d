"""Sends one notification through apprise. Standard input is [url, title, body]."""

import json
import logging
import os
import sys

if __name__ == "__main__":
    os.nice(10)  # loading apprise takes a while, and a press comes first
    import apprise

    logging.disable()  # its messages can quote the URL
    url, title, body = json.load(sys.stdin)
    services = apprise.Apprise()
    if not services.add(url):
        sys.exit("apprise does not know that kind of URL")
    if not services.notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        sys.exit("the service refused it or could not be reached")
