#include "scratch_folder.h"

#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int scratch_folder_enter(void **state) {
    const char *parent = getenv("TMPDIR");
    char *folder = NULL;
    if (asprintf(&folder, "%s/quiet-unit-XXXXXX", parent != NULL ? parent : "/tmp") < 0) {
        return -1;
    }
    *state = folder;
    return mkdtemp(folder) != NULL ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int scratch_folder_leave(void **state) {
    const int max_open_folders = 4;
    const int result = nftw(*state, remove_entry, max_open_folders, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result == 0 ? chdir("/") : result;
}

void scratch_folder_write(const char *name, const char *content) {
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    assert_true(fputs(content, file) >= 0);
    assert_int_equal(fclose(file), 0);
}
