// quiet filter
#include "base/environment.h"
#include "cli/commands.h"
#include "cli/filter/explain.h"
#include "cli/filter/outbox.h"
#include "cli/filter/stream_filter.h"
#include "cli/report.h"

#include <stdlib.h>

static bool filter_logs(struct ruleset *rules, const struct options *options) {
    struct sinks *sinks = rules != NULL ? sinks_create(rules, &STREAM_FILTER_SINKS) : NULL;
    require_memory(rules == NULL || sinks != NULL);
    struct stream_filter stream_filter;
    stream_filter_begin(&stream_filter, rules, sinks, options->stream, options->library);
    stream_filter.output = STREAM_STDOUT;
    bool complete = true;
    for (char *const *log = options_logs(options); *log != NULL; log++) {
        complete &= pump_log(*log, &STREAM_FILTER_CONSUMER, &stream_filter);
    }
    if (rules != NULL) {
        stream_filter_conclude(&stream_filter);
        sinks_free(sinks);
    }
    offline_free(&stream_filter.offline);
    return !outbox_report_loss() && complete && outbox_error(STREAM_STDOUT) == 0;
}

int command_filter(const struct options *options) {
    if (environment_switches_off()) {
        return filter_logs(NULL, options) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const struct load_request request = options_request(options);
    struct ruleset *rules = load_rules(&request);
    if (rules != NULL && !options->explain && request.mute != NULL && options->library == NULL) {
        report_note("a log does not say who printed it, so --mute needs --library NAME");
    }
    const bool complete = rules != NULL && options->explain ? explain_logs(rules, options)
                                                            : filter_logs(rules, options);
    const int status = complete && rules != NULL ? EXIT_SUCCESS : EXIT_FAILURE;
    ruleset_free(rules);
    return status;
}
