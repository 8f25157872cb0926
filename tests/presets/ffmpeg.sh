# shellcheck shell=sh
# apt: ffmpeg
set -- ffmpeg -nostdin -y -v warning
"$@" -v error -f lavfi -i testsrc=d=1:s=66x66 -pix_fmt yuvj420p -c:v mjpeg video.avi
"$@" -f lavfi -i sine=d=1 -write_xing 0 sound.mp3
"$@" -v error -i video.avi -frames 1 -update 1 frame.jpg
python3 - <<'END'
frame = open("frame.jpg", "rb").read()
open("webcam.mjpeg", "wb").write(20 * (frame[:2] + b"\xff\xe0\0\4ab" + frame[2:]))
open("damaged.mjpeg", "wb").write(20 * (frame[:-600] + frame[-2:]))
END

run "$@" -i video.avi -pix_fmt rgb48le -f null -
hidden ffmpeg-pixel-format ffmpeg-unaccelerated
only

run "$@" -i sound.mp3 -f null -
hidden ffmpeg-estimated-duration
only

# At the speed of a camera, the count comes seconds after the line that it counts.
run "$@" -re -f mjpeg -framerate 10 -i webcam.mjpeg -f null -
hidden ffmpeg-mjpeg-app-fields ffmpeg-repeat-count
only

run "$@" -f mjpeg -i damaged.mjpeg -f null -
shown "overread" "Last message repeated"
