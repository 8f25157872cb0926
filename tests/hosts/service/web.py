"""A web application whose library prints three lines for each request."""

import os


def application(environ, start_response):
    os.write(1, b"NOISE one\nNOISE two\nvendor note\n")
    start_response("200 OK", [])
    return [b"%d\n" % os.getuid()]
