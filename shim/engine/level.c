#include "engine/level.h"

enum {
    MAX_HEADER_BYTES = 256
};

static const struct {
    const char *word;
    enum level level;
} WORDS[] = {
    {"error", LEVEL_ERROR}, {"fatal", LEVEL_ERROR},  {"critical", LEVEL_ERROR},
    {"warn", LEVEL_WARN},   {"warning", LEVEL_WARN}, {"info", LEVEL_INFO},
    {"debug", LEVEL_DEBUG}, {"trace", LEVEL_TRACE},
};

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static enum level level_of_word(struct text word) {
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
        size_t same = 0;
        while (same < word.length && (word.bytes[same] | 0x20) == WORDS[i].word[same]) {
            same++;
        }
        if (same == word.length && WORDS[i].word[same] == '\0') {
            return WORDS[i].level;
        }
    }
    return LEVEL_NONE;
}

enum level level_of_line(struct text line) {
    const size_t length = line.length < MAX_HEADER_BYTES ? line.length : MAX_HEADER_BYTES;
    for (size_t start = 0, end = 0; start < length; start = end + 1) {
        for (end = start; end < length && is_letter(line.bytes[end]);) {
            end++;
        }
        const enum level level = level_of_word(text_slice(line, start, end));
        const bool is_set_off = end < length && (line.bytes[end] == ':' || line.bytes[end] == ']');
        if (level != LEVEL_NONE && (is_set_off || line.bytes[start + 1] <= 'Z')) {
            return level;
        }
    }
    return LEVEL_NONE;
}
