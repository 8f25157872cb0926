// The rule files of config/, which scripts/embed-rule-files builds in.
#pragma once

#include "base/text.h"

#include <stdint.h>

struct builtin_setting {
    uint8_t type; // libconfig's
    uint16_t line;
    double number; // the value, or how many settings it holds
};

struct builtin_file {
    const char *name;
    struct text text; // followed by a NUL

    // The same without the examples, each setting before those that it holds. Nothing in these is
    // a pointer, which every process would have to relocate.
    size_t setting_count;
    const struct builtin_setting *settings;
    const char *words; // each setting's name, and its value if that is a string; all end in NUL
};

extern const struct builtin_file builtin_default;
extern const struct builtin_file builtin_presets[];
extern const size_t builtin_preset_count;

// NULL if there is none. Case does not matter.
const struct builtin_file *builtin_preset_named(const char *name);

// The file as libconfig would have parsed it, without its examples, or NULL if memory ran out. Give
// the result to memory_free. Its strings last for good.
struct config_setting_t *builtin_tree_create(const struct builtin_file *file);
