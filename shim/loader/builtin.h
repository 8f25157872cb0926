// The rule files of config/, which scripts/embed-rule-files builds in.
#pragma once

#include "base/text.h"

struct builtin_file {
    const char *name;
    struct text text; // followed by a NUL
};

extern const struct builtin_file builtin_default;
extern const struct builtin_file builtin_presets[];
extern const size_t builtin_preset_count;

// NULL if there is none. Case does not matter.
const struct builtin_file *builtin_preset_named(const char *name);
