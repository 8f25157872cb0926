// Prints what an audit has found.
#pragma once

#include "cli/suggest/template_table.h"

#include <stdio.h>

struct findings {
    struct template_table table;     // the libraries' messages that no rule took
    const struct emitter *libraries; // that printed those, noisiest first
    struct string_list unused;       // the rules that took nothing
};

void findings_print(FILE *out, const struct findings *findings);
void findings_print_json(FILE *out, const struct findings *findings, int status);
