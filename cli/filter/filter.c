// quiet filter
#include "base/environment.h"
#include "cli/commands.h"
#include "cli/filter/explain.h"
#include "cli/filter/outbox.h"
#include "cli/report.h"
#include "cli/filter/stream_filter.h"

#include <stdlib.h>

static bool filter_logs(struct ruleset *rules, const struct options *options) {
    struct sinks *sinks = rules != NULL ? sieve_create_sinks(rules) : NULL;
    struct sieve sieve;
    sieve_begin(&sieve, rules, sinks, options->stream, options->library);
    sieve.output = STREAM_STDOUT;
    bool complete = true;
    for (char *const *log = options_logs(options); *log != NULL; log++) {
        complete &= pump_log(*log, &SIEVE_CONSUMER, &sieve);
    }
    if (rules != NULL) {
        sieve_conclude(&sieve);
        sinks_free(sinks);
    }
    offline_free(&sieve.offline);
    if (outbox_error(STREAM_STDOUT) != 0) {
        report_error("cannot write to stdout: %s", strerror(outbox_error(STREAM_STDOUT)));
        return false;
    }
    return complete;
}

int command_filter(const struct options *options) {
    if (environment_switches_off()) {
        return filter_logs(NULL, options) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const struct load_request request = options_request(options);
    struct ruleset *rules = load_rules(&request);
    const bool complete = rules != NULL && options->explain ? explain_logs(rules, options)
                                                            : filter_logs(rules, options);
    const int status = complete && rules != NULL ? EXIT_SUCCESS : EXIT_FAILURE;
    ruleset_free(rules);
    return status;
}
