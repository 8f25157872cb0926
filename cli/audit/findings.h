// What an audit has found: libraries' messages that no rule took, and rules that took nothing.
#pragma once

#include "cli/suggest/messages.h"
#include "cli/suggest/recording.h"

#include <stdio.h>

struct audit_findings {
    const struct ruleset *rules;
    bool *is_used; // for each rule
    struct template_table table;
    struct messages messages[STREAM_COUNT];

    // These are set by findings_finish.
    struct string_list unused;
    const struct emitter *libraries; // that have new messages, noisiest first
};

struct audit_findings *findings_create(const struct ruleset *rules);
void findings_free(struct audit_findings *findings);

// Fits a recording's `handle`, with the findings as its context.
void findings_add(void *context, const struct recorded_line *line);
void findings_finish(struct audit_findings *findings);

void findings_print(FILE *out, const struct audit_findings *findings);
void findings_print_json(FILE *out, const struct audit_findings *findings, int status);
