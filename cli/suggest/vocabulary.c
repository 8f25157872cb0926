#include "cli/suggest/vocabulary.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "cli/report.h"
#include "match/regex.h"

#include <ctype.h>
#include <errno.h>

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

static const char ERROR_WORDS[] =
    // These count inside a word too, as in "IOException".
    "(?i)(?:error|fail|fatal|exception|critical|panic|abort|crash|corrupt|illegal|invalid|denied|"
    "refus|reject|forbid|unauthori[sz]ed|unreach|unavail|unable|unexpect|unhandled|uncaught|"
    "unrecover|uncorrect|unsuccess|unhealthy|violat|traceback|backtrace|segfault|deadlock|"
    "overflow|underflow|exhaust|exceed|mismatch|malformed|inconsisten|incorrect|truncat|diverg|"
    "assert|time ?out|timed out|cannot)[a-z]*|"
    // These count only as a word, or as part of a name such as "MPI_ERR_RANK".
    "(?<![a-z])(?:undefined (?:symbol|reference)|terminate called|errs?|errno|crit|severe|alert|"
    "emerg|bug|halted|oom|faults?|bad|wrong|broken|lost|missing|dead|died|kill|killed|hung|"
    "leaked|down|offline|nan|problem|insufficient|sig(?:segv|abrt|bus|kill|ill|fpe)|core dumped|"
    "stack ?trace|caused by|giving up|out of (?:memory|range|bounds|space)|"
    "too (?:many|long|large|big)|(?:is|disk|queue|buffer|table) full|"
    "(?:could|can|did|does|will) ?not|(?:couldn|can|didn|won)'t|"
    "no (?:such|space|route|response|more|free)|"
    "not[ _-](?:ok|found|able|enough|available|responding|running|ready|permitted|allowed))"
    "(?![a-z])|"
    // The names of errno values, and error levels that are too ambiguous for level.c.
    "(?-i)\\bE(?:NO[A-Z]+|CONN[A-Z]+|ACCES|PERM|INVAL|IO|PIPE|BUSY|TIMEDOUT)\\b|"
    "\\[X\\]|\\blevel=[0-3]\\b|^[0-3],\\d+,\\d+,-;|\\b[A-Z]+-[0-3]-[A-Z]+\\b|\\.\\w+ A ";

// The texts that perror prints count too. Half of them have no error word: "Read-only file system".
static struct regex *compile_error_words(void) {
    static struct buffer pattern; // the regex refers to it
    buffer_append_string(&pattern, ERROR_WORDS);
    for (int number = EPERM; number <= EHWPOISON; number++) {
        buffer_append_string(&pattern, number > EPERM ? "\\E|\\Q" : "|(?i)\\b(?:\\Q");
        buffer_append_string(&pattern, strerror(number));
    }
    buffer_append_string(&pattern, "\\E)\\b");
    require_memory(buffer_append_byte(&pattern, '\0') && !pattern.failed);
    struct regex_error error;
    struct regex *regex = regex_compile(pattern.bytes, false, &error);
    require_memory(regex != NULL);
    return regex;
}

struct text error_words_in(struct text text) {
    static struct regex *words;
    static struct regex_scratch scratch;
    words = words ?: compile_error_words();
    regex_begin_line(&scratch);
    const enum regex_result result = regex_match(words, text, &scratch);
    if (result == REGEX_MATCH) {
        return regex_group(&scratch, text, 0);
    }
    return result == REGEX_NO_MATCH ? text_of("") : text;
}
