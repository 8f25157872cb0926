#include "engine/workspace.h"

#include "base/memory.h"

struct own_value *workspace_value(const struct workspace *workspace, const char *name) {
    for (size_t i = 0; i < workspace->value_count; i++) {
        if (strcmp(workspace->values[i].name.bytes, name) == 0) {
            return &workspace->values[i];
        }
    }
    return NULL;
}

static struct own_value *add_value(struct workspace *workspace, const char *name) {
    const size_t count = workspace->value_count;
    struct own_value *more = memory_resize(workspace->values, (count + 1) * sizeof *more);
    if (more == NULL) {
        return NULL;
    }
    workspace->values = more;
    more[count] = (struct own_value){0};
    if (!buffer_append(&more[count].name, (struct text){name, strlen(name) + 1})) {
        return NULL;
    }
    return &more[workspace->value_count++];
}

bool workspace_set_value(struct workspace *workspace, const char *name, struct text value,
                         bool from_host) {
    struct buffer copy = {0};
    if (!buffer_append(&copy, value)) {
        return false;
    }
    struct own_value *own = workspace_value(workspace, name) ?: add_value(workspace, name);
    if (own == NULL) {
        buffer_free(&copy);
        return false;
    }
    buffer_free(&own->value);
    own->value = copy;
    own->from_host = from_host;
    return true;
}

static void remove_value(struct workspace *workspace, struct own_value *own) {
    buffer_free(&own->name);
    buffer_free(&own->value);
    const struct own_value *last = &workspace->values[--workspace->value_count];
    memmove(own, own + 1, (size_t)(last - own) * sizeof *own);
}

void workspace_clear_value(struct workspace *workspace, const char *name) {
    struct own_value *own = workspace_value(workspace, name);
    if (own != NULL) {
        remove_value(workspace, own);
    }
}

void workspace_recycle(struct workspace *workspace) {
    buffer_trim(&workspace->text);
    buffer_trim(&workspace->other_text);
    buffer_trim(&workspace->output);
    while (workspace->value_count > 0) {
        remove_value(workspace, &workspace->values[workspace->value_count - 1]);
    }
}

void workspace_free(struct workspace *workspace) {
    workspace_recycle(workspace);
    buffer_free(&workspace->text);
    buffer_free(&workspace->other_text);
    buffer_free(&workspace->output);
    memory_free(workspace->values);
    regex_scratch_free(&workspace->regex);
    *workspace = (struct workspace){0};
}
