// All that is learnt from a log: what the user's rules and the presets take, and a template table
// of the rest.
#pragma once

#include "cli/suggest/judge.h"
#include "cli/suggest/messages.h"

struct preset_use {
    bool applies;
    uint64_t lines;
};

struct study {
    struct ruleset *given;   // by the options, or NULL
    struct ruleset *presets; // all that drop a library's noise
    uint64_t lines;
    uint64_t given_lines;           // that `given` has decided
    struct preset_use *preset_uses; // in the order of builtin_presets
    struct template_table template_table;
};

// The way of one stream's lines through the study.
struct study_linebuf {
    struct study *study;
    struct filter_run given;
    struct filter_run presets;
    struct messages messages;
};

// The study must be all zeros. It owns `given`, which may be NULL.
void study_begin(struct study *study, struct ruleset *given, bool mixes_errors);
void study_free(struct study *study);

struct study_linebuf *study_open_linebuf(struct study *study, enum stream stream);
void study_add(struct study_linebuf *linebuf, const struct origin *origin, struct text line);
void study_close_linebuf(struct study_linebuf *linebuf);
