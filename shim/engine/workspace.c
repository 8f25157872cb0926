#include "engine/workspace.h"

#include "base/memory.h"

// Over every change of any thread's values. A thread reads its own without it.
static struct lock changing;

uint64_t workspace_thread(struct workspace *workspace) {
    static _Atomic uint64_t threads_seen;
    if (workspace->thread == 0) {
        workspace->thread = ++threads_seen;
    }
    return workspace->thread;
}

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

static bool set_value(struct workspace *workspace, const char *name, struct text value,
                      bool from_application) {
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
    own->from_application = from_application;
    return true;
}

static void remove_value(struct workspace *workspace, struct own_value *own) {
    struct own_value removed = *own;
    const struct own_value *last = &workspace->values[--workspace->value_count];
    memmove(own, own + 1, (size_t)(last - own) * sizeof *own);
    buffer_free(&removed.name);
    buffer_free(&removed.value);
}

static void remove_all_values(struct workspace *workspace) {
    while (workspace->value_count > 0) {
        remove_value(workspace, &workspace->values[workspace->value_count - 1]);
    }
}

bool workspace_set_value(struct workspace *workspace, const char *name, struct text value,
                         bool from_application) {
    if (!lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return false;
    }
    const bool is_set = set_value(workspace, name, value, from_application);
    lock_release(&changing);
    return is_set;
}

void workspace_clear_value(struct workspace *workspace, const char *name) {
    struct own_value *own = workspace_value(workspace, name);
    if (own != NULL && lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        remove_value(workspace, own);
        lock_release(&changing);
    }
}

void workspace_copy_values(struct workspace *to, const struct workspace *from) {
    if (to == from || !lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return;
    }
    to->thread = from->thread;
    memcpy(to->previous, from->previous, sizeof to->previous);
    remove_all_values(to);
    for (size_t i = 0; i < from->value_count; i++) {
        const struct own_value *own = &from->values[i];
        set_value(to, own->name.bytes, buffer_text(&own->value), own->from_application);
    }
    lock_release(&changing);
}

void workspace_after_fork(void) {
    lock_reset(&changing);
}

void workspace_recycle(struct workspace *workspace) {
    workspace->thread = 0;
    memset(workspace->previous, 0, sizeof workspace->previous);
    buffer_trim(&workspace->text);
    buffer_trim(&workspace->other_text);
    buffer_trim(&workspace->output);
    if (workspace->value_count > 0 && lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        remove_all_values(workspace);
        lock_release(&changing);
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
