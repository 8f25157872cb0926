#include "cli/suggest/error_words.h"

#include "base/buffer.h"
#include "cli/report.h"
#include "match/regex.h"

#include <errno.h>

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

static struct regex *compiled(const char *pattern) {
    struct regex_error error;
    struct regex *regex = regex_compile(pattern, false, &error);
    require_memory(regex != NULL);
    return regex;
}

// Matches what perror prints. Half of those texts have no error word: "Read-only file system".
static struct regex *compiled_errno_texts(void) {
    struct buffer pattern = {0};
    buffer_append_string(&pattern, "(?i)\\b(?:");
    for (int number = EPERM; number <= EHWPOISON; number++) {
        buffer_append_string(&pattern, number > EPERM ? "\\E|\\Q" : "\\Q");
        buffer_append_string(&pattern, strerror(number));
    }
    buffer_append_string(&pattern, "\\E)\\b");
    require_memory(buffer_append_byte(&pattern, '\0') && !pattern.failed);
    struct regex *regex = compiled(pattern.bytes);
    buffer_free(&pattern);
    return regex;
}

static struct text first_match(struct regex *regex, struct text text) {
    static struct regex_scratch scratch;
    regex_begin_line(&scratch);
    const enum regex_result result = regex_match(regex, text, &scratch);
    if (result == REGEX_MATCH) {
        return regex_group(&scratch, text, 0);
    }
    return result == REGEX_NO_MATCH ? text_of("") : text;
}

struct text error_words_in(struct text text) {
    static struct regex *words;
    static struct regex *errno_texts;
    if (words == NULL) {
        words = compiled(ERROR_WORDS);
        errno_texts = compiled_errno_texts();
    }
    const struct text found = first_match(words, text);
    const bool is_one_word = memchr(text.bytes, ' ', text.length) == NULL;
    return found.length > 0 || is_one_word ? found : first_match(errno_texts, text);
}
