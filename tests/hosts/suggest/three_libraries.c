// Makes ALSA, libxml2 and libtiff complain, among lines of its own.
#include <alsa/asoundlib.h>
#include <libxml/parser.h>
#include <tiffio.h>

int main(void) {
    const char *document = "<a>\ntext</b>\n";
    snd_pcm_t *device;
    fputs("app: before\n", stderr);
    snd_pcm_open(&device, "absent", SND_PCM_STREAM_PLAYBACK, 0);
    xmlReadMemory(document, (int)strlen(document), NULL, NULL, XML_PARSE_NONET);
    for (int i = 0; i < 20; i++) {
        TIFFOpen("absent.tif", "r");
    }
    puts("app: after");
    return 0;
}
