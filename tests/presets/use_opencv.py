"""Provokes OpenCV's notices, or with the argument "fail" its failures."""

import sys

import cv2


def write_video(name, tag):
    cv2.VideoWriter(name, cv2.CAP_FFMPEG, cv2.VideoWriter_fourcc(*tag), 10, (64, 64)).release()


if sys.argv[1:] == ["fail"]:
    write_video("out.webm", "MJPG")
    cv2.imread("missing.png")
    cv2.imread("cut.tif")
else:
    write_video("out.mp4", "XVID")
    cv2.VideoCapture("videotestsrc ! videoconvert ! appsink", cv2.CAP_GSTREAMER).read()
    if hasattr(cv2, "xfeatures2d"):
        cv2.xfeatures2d.SIFT_create()
