#include "cli/suggest/vocabulary.h"

#include "base/buffer.h"
#include "cli/report.h"
#include "match/regex.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <search.h>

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
};

enum {
    MAX_WORD_LENGTH = 15, // more than any of WORDS has
    PLACES = 2048,
    MAX_PATTERNS = 64,
};

static void index_words(void) {
    require_memory(hcreate(PLACES) != 0);
    for (size_t meaning = MEANS_OUTCOME; meaning < sizeof WORDS / sizeof *WORDS; meaning++) {
        char *rest = strdup(WORDS[meaning]);
        require_memory(rest != NULL);
        while (rest != NULL) {
            hsearch((ENTRY){strsep(&rest, " "), (void *)&WORDS[meaning]}, ENTER);
        }
    }
}

enum meaning meaning_of(struct text word) {
    static bool is_indexed;
    if (!is_indexed) {
        index_words();
        is_indexed = true;
    }
    char lower[MAX_WORD_LENGTH + 1] = "";
    for (size_t i = 0; i < word.length && i < MAX_WORD_LENGTH; i++) {
        lower[i] = (char)tolower((unsigned char)word.bytes[i]);
    }
    const ENTRY *entry = hsearch((ENTRY){.key = lower}, FIND);
    return entry != NULL ? (enum meaning)((const char *const *)entry->data - WORDS) : MEANS_NOTHING;
}

enum meaning meaning_of_ending(struct text word) {
    return meaning_of(first_match("(?:[A-Z]?[a-z]+|[A-Z]+)$", word));
}

struct text first_match(const char *pattern, struct text text) {
    static const char *patterns[MAX_PATTERNS];
    static struct regex *compiled[MAX_PATTERNS];
    static struct regex_scratch scratch;
    size_t i = 0;
    while (patterns[i] != pattern && patterns[i] != NULL) {
        i++;
    }
    if (patterns[i] == NULL) {
        assert(i < MAX_PATTERNS - 1);
        patterns[i] = pattern;
        compiled[i] = regex_compile(pattern, false, &(struct regex_error){0});
        require_memory(compiled[i] != NULL);
    }
    regex_begin_line(&scratch);
    const enum regex_result result = regex_match(compiled[i], text, &scratch);
    if (result == REGEX_MATCH) {
        return regex_group(&scratch, text, 0);
    }
    return result == REGEX_NO_MATCH ? text_of("") : text;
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
struct text error_words_in(struct text text) {
    static struct buffer pattern;
    if (pattern.length == 0) {
        buffer_append_string(&pattern, ERROR_WORDS);
        for (int number = EPERM; number <= EHWPOISON; number++) {
            buffer_append_string(&pattern, number > EPERM ? "\\E|\\Q" : "|(?i)\\b(?:\\Q");
            buffer_append_string(&pattern, strerror(number));
        }
        buffer_append_string(&pattern, "\\E)\\b");
        require_memory(buffer_append_byte(&pattern, '\0') && !pattern.failed);
    }
    return first_match(pattern.bytes, text);
}
