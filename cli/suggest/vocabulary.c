#include "cli/suggest/vocabulary.h"

#include "base/hash.h"

#include <ctype.h>

static const char *const WORDS[] = {
    [MEANS_OUTCOME] = "ok good pass success successful successfully done complete ready healthy "
                      "normal true false yes no not none null unknown on off up down open close "
                      "start stop begin end enable disable active inactive idle busy online high "
                      "low full empty valid hit miss retry connect disconnect add remove read "
                      "write found trace debug info notice warn warning",
    [MEANS_STATUS] = "status code rc ret retval return returned exit exited exitcode errno signal "
                     "error",
    [MEANS_STATE] = "state result res response reply http level priority",
    [MEANS_PROCESS] = "pid ppid tid process thread",
    [MEANS_NAME] = "user username ruser owner host hostname rhost",
    [MEANS_RELATION] = "for from by to as name named node server client peer",
    [MEANS_FILLER] =
        "is was with of value a an the and or in are be been has have will this that it",
    [MEANS_METHOD] = "get head post put patch delete options",
    [MEANS_CALENDAR] = "jan feb mar apr may jun jul aug sep oct nov dec january february march "
                       "april june july august september october november december mon tue wed "
                       "thu fri sat sun monday tuesday wednesday thursday friday saturday sunday "
                       "am pm",
    [MEANS_SIZE_UNIT] = "b byte bytes kb mb gb tb kib mib gib tib",
    [MEANS_TIME_UNIT] = "ns us µs ms s sec secs second seconds msec usec millisecond milliseconds "
                        "microseconds min mins minute minutes hour hours",
};

enum {
    LONGEST_WORD = 15,
    PLACES = 2048,
};

static struct entry {
    struct text word;
    enum meaning meaning;
} entries[PLACES];

static struct entry *place_of(struct text word) {
    for (uint64_t place = hash_text(word) >> 32;; place++) {
        struct entry *entry = &entries[place % PLACES];
        if (entry->meaning == MEANS_NOTHING || text_same(entry->word, word)) {
            return entry;
        }
    }
}

static void index_words(void) {
    for (size_t meaning = MEANS_OUTCOME; meaning < sizeof WORDS / sizeof *WORDS; meaning++) {
        for (const char *at = WORDS[meaning]; *at != '\0'; at += strspn(at, " ")) {
            const struct text word = {at, strcspn(at, " ")};
            *place_of(word) = (struct entry){word, (enum meaning)meaning};
            at += word.length;
        }
    }
}

enum meaning meaning_of(struct text word) {
    static bool is_indexed;
    if (!is_indexed) {
        index_words();
        is_indexed = true;
    }
    if (word.length > LONGEST_WORD) {
        return MEANS_NOTHING;
    }
    char lower[LONGEST_WORD];
    for (size_t i = 0; i < word.length; i++) {
        lower[i] = (char)tolower((unsigned char)word.bytes[i]);
    }
    return place_of((struct text){lower, word.length})->meaning;
}

enum meaning meaning_of_ending(struct text word) {
    size_t start = word.length;
    while (start > 0 && islower((unsigned char)word.bytes[start - 1])) {
        start--;
    }
    const bool is_upper_case = start == word.length;
    while (start > 0 && isupper((unsigned char)word.bytes[start - 1])) {
        start--;
        if (!is_upper_case) {
            break;
        }
    }
    return meaning_of(text_from(word, start));
}
