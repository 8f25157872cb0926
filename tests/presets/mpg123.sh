# shellcheck shell=sh
# apt: libmpg123-dev lame
head -c 200000 /dev/zero | lame --quiet -r - good.mp3 2>/dev/null
head -c 200000 /dev/zero | lame --quiet -r -t - plain.mp3 2>/dev/null
python3 - <<'END'
import struct
good, plain = open("good.mp3", "rb").read(), open("plain.mp3", "rb").read()
def tagged(kind, data):
    frame = kind + struct.pack(">IH", len(data), 0) + data
    return b"ID3\3\0\0" + struct.pack(">I", len(frame)) + frame + good
for name, data in {
    "comment": tagged(b"COMM", b"\0eng\0"),
    "extra": tagged(b"TXXX", b"\0abc"),
    "short": tagged(b"USLT", b"\0en"),
    "encoding": tagged(b"TIT2", b"\7abc"),
    "odd": tagged(b"TIT2", b"\1\xff\xfea\0b"),
    "lyrics": plain + b"LYRICSBEGININD0000210000021LYRICS200",
    "cut": good[:9000],
    "damaged": good[:9000] + bytes(700) + good[9700:],
}.items():
    open(name + ".mp3", "wb").write(data)
END
cc -x c -o decode - -lmpg123 <<'END'
#include <mpg123.h>
int main(int count, char **names) {
    for (int i = 1; i < count; i++) {
        mpg123_handle *decoder = mpg123_new(NULL, NULL);
        mpg123_open(decoder, names[i]);
        mpg123_getformat(decoder, NULL, NULL, NULL);
        unsigned char sound[4096];
        size_t length;
        while (mpg123_read(decoder, sound, sizeof sound, &length) == MPG123_OK) {
        }
    }
}
END

run ./decode comment.mp3 extra.mp3 short.mp3 encoding.mp3 odd.mp3 lyrics.mp3
hidden mpg123-empty-tag mpg123-tag-text mpg123-trailing-tag
only

run ./decode cut.mp3 damaged.mp3
shown "Xing stream size off" "Illegal Audio-MPEG-Header 0x00000000" "Note: Skipped"
unchanged

run ./decode cut.mp3 cut.mp3
hidden mpg123-stream-size
shown "Xing stream size off"
