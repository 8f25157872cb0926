#include "loader/builtin.h"

#include "base/memory.h"
#include "loader/loading.h"

#include <libconfig.h>

const struct builtin_file *builtin_preset_named(const char *name) {
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (is_word(name, builtin_presets[i].name)) {
            return &builtin_presets[i];
        }
    }
    return NULL;
}

struct node {
    config_setting_t setting;
    config_list_t children;
};

// The next of each that is still unused.
struct unpacking {
    const struct builtin_setting *packed;
    const char *word;
    struct node *node;
    config_setting_t **child;
};

static char *next_word(struct unpacking *unpacking) {
    const char *word = unpacking->word;
    unpacking->word += strlen(word) + 1;
    return (char *)word;
}

static config_setting_t *unpack(struct unpacking *unpacking) {
    static config_t default_options;
    const struct builtin_setting *packed = unpacking->packed++;
    struct node *node = unpacking->node++;
    char *name = next_word(unpacking);
    node->setting = (config_setting_t){.name = *name != '\0' ? name : NULL,
                                       .type = packed->type,
                                       .line = packed->line,
                                       .config = &default_options};
    if (packed->type == CONFIG_TYPE_STRING) {
        node->setting.value.sval = next_word(unpacking);
    } else if (packed->type == CONFIG_TYPE_FLOAT) {
        node->setting.value.fval = packed->number;
    } else if (packed->type == CONFIG_TYPE_INT || packed->type == CONFIG_TYPE_BOOL) {
        node->setting.value.ival = (int)packed->number;
    } else {
        node->children = (config_list_t){(unsigned)packed->number, unpacking->child};
        node->setting.value.list = &node->children;
        unpacking->child += node->children.length;
        for (unsigned i = 0; i < node->children.length; i++) {
            node->children.elements[i] = unpack(unpacking);
        }
    }
    return &node->setting;
}

config_setting_t *builtin_tree_create(const struct builtin_file *file) {
    const size_t count = file->setting_count;
    struct node *nodes = memory_allocate(count * (sizeof *nodes + sizeof(config_setting_t *)));
    if (nodes == NULL) {
        return NULL;
    }
    return unpack(&(struct unpacking){file->settings, file->words, nodes,
                                      (config_setting_t **)(nodes + count)});
}
