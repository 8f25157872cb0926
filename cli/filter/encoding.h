// What an editor or a Windows shell puts at the start of a saved log.
#pragma once

#include "base/text.h"

static inline size_t utf8_mark_length(struct text start) {
    return text_starts_with(start, "\xef\xbb\xbf") ? 3 : 0;
}

static inline bool is_utf16(struct text start) {
    return text_starts_with(start, "\xff\xfe") || text_starts_with(start, "\xfe\xff");
}

#define UTF16_ADVICE                                                                               \
    "the log is UTF-16, which rules cannot read; pass it through `iconv -f UTF-16 -t UTF-8`"
