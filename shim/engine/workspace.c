#include "engine/workspace.h"

#include "base/memory.h"

void workspace_recycle(struct workspace *workspace) {
    buffer_trim(&workspace->text);
    buffer_trim(&workspace->other_text);
    buffer_trim(&workspace->output);
    for (size_t i = 0; i < workspace->remembered_count; i++) {
        workspace->remembered[i].is_set = false;
        buffer_free(&workspace->remembered[i].value);
    }
}

void workspace_free(struct workspace *workspace) {
    workspace_recycle(workspace);
    buffer_free(&workspace->text);
    buffer_free(&workspace->other_text);
    buffer_free(&workspace->output);
    memory_free(workspace->remembered);
    regex_scratch_free(&workspace->regex);
    *workspace = (struct workspace){0};
}
