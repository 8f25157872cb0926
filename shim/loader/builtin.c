#include "loader/builtin.h"

#include "loader/loading.h"

const struct builtin_file *builtin_preset_named(const char *name) {
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (is_word(name, builtin_presets[i].name)) {
            return &builtin_presets[i];
        }
    }
    return NULL;
}
