#include "cli/suggest/alarm.h"

#include "cli/report.h"
#include "engine/regex.h"

static const char ALARMING[] =
    // Also inside a word, as in "IOException".
    "(?i)(?:error|fail|fatal|exception|critical|panic|abort|crash|corrupt|illegal|invalid|denied|"
    "refus|reject|forbid|unauthori[sz]ed|unreach|unavail|unable|unexpect|unhandled|uncaught|"
    "unrecover|uncorrect|unsuccess|unhealthy|unresponsive|violat|traceback|backtrace|segfault|"
    "deadlock|overflow|underflow|overrun|exhaust|exceed|mismatch|malformed|inconsisten|incorrect|"
    "truncat|degrad|diverg|overheat|abnormal|assert|time ?out|timed out|cannot|fehler|erreur|"
    "schwerwiegend|错误|失败|エラー|[Оо]шибка|ОШИБКА)[a-z]*|"
    // Only as a word, or as part of a name such as "MPI_ERR_RANK".
    "(?<![a-z])(?:deny|unresolved|undefined (?:symbol|reference)|terminate called|"
    "errs?|erro|eror|errno|ftl|crit|severe|grave|alert|alarm|emerg|emergency|bug|oops|"
    "oom|faults?|faulty|bad|wrong|broken|lost|loss of|missing|dead|died|dying|kill|killed|killing|"
    "hung|hang|stuck|stall|stalled|leak|leaked|down|offline|nan|problem|trouble|insufficient|"
    "sig(?:segv|abrt|bus|kill|ill|fpe)|core dumped|stack ?trace|call trace|caused by|giving up|"
    "gave up|reset by peer|out of (?:memory|range|bounds|space)|too (?:many|long|large|big)|"
    "(?:is|disk|queue|buffer|table) full|(?:could|can|did|does|will) ?not|(?:couldn|can|didn)'t|"
    "no (?:such|space|route|response|more)|"
    "not[ _-](?:ok|found|able|enough|available|responding|running|ready|permitted|allowed))"
    "(?![a-z])|"
    // The names of errno values, and X.org's level.
    "(?-i)\\b(?:E(?:NO[A-Z]+|CONN[A-Z]+|ACCES|PERM|INVAL|IO|PIPE|BUSY|TIMEDOUT)|EE)\\b";

struct text alarm_in(struct text text) {
    static struct regex *regex;
    static struct regex_scratch scratch;
    if (regex == NULL) {
        struct regex_error error;
        regex = regex_compile(ALARMING, false, &error);
        require_memory(regex != NULL);
    }
    regex_begin_line(&scratch);
    const enum regex_result result = regex_match(regex, text, &scratch);
    if (result == REGEX_MATCH) {
        return regex_group(&scratch, text, 0);
    }
    return result == REGEX_GAVE_UP ? text : text_of("");
}
