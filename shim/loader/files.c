#include "loader/files.h"

#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char *folder_of(struct loading *loading, const char *path) {
    struct buffer folder = {0};
    if (*path != '/' && loading->request->folder != NULL) {
        buffer_append_string(&folder, loading->request->folder);
    } else if (*path != '/') {
        buffer_append_working_folder(&folder);
    }
    buffer_append(&folder, (struct text){path, strlen(path) - strlen(basename(path))});
    check_memory(loading, !folder.failed);
    const char *copy = loading_copy(loading, buffer_text(&folder));
    buffer_free(&folder);
    return copy;
}

static bool fail_on_file(struct loading *loading, int error) {
    return load_fail(loading, 0, "cannot read the rule file: %s; check its path and permissions",
                     strerrordesc_np(error));
}

// Reads one byte more than the limit, so that a larger file is known for what it is.
static bool read_to_end(struct loading *loading, int fd, size_t size, struct buffer *text) {
    for (size_t step = size + 1; text->length <= RULE_FILE_MAX_BYTES; step = 4096) {
        const size_t room = RULE_FILE_MAX_BYTES + 1 - text->length;
        step = step < room ? step : room;
        if (!buffer_reserve(text, step)) {
            return fail_on_file(loading, ENOMEM);
        }
        const ssize_t got = kernel_read(fd, text->bytes + text->length, step);
        if (got < 0) {
            return fail_on_file(loading, errno);
        }
        text->length += (size_t)got;
        if (got == 0 || (size > 0 && text->length == size)) {
            break;
        }
    }
    return true;
}

// The text is kept with the ruleset, since errors that show only later quote it.
static bool read_from_disk(struct loading *loading, const char *path, struct text *text) {
    if (loading->request->only_supplied_files) {
        return fail_on_file(loading, ENOENT);
    }
    // stat comes first, because opening could block on a FIFO or disturb a device.
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail_on_file(loading, errno);
    }
    if (!S_ISREG(status.st_mode)) {
        return load_fail(loading, 0, "not a regular file; name a rule file, not a folder or pipe");
    }
    const int fd = kernel_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0) {
        return fail_on_file(loading, errno);
    }
    struct buffer read = {0};
    const bool is_read = read_to_end(loading, fd, (size_t)status.st_size, &read);
    kernel_close(fd);
    *text = (struct text){ruleset_copy(loading->set, buffer_text(&read)), read.length};
    buffer_free(&read);
    return is_read && check_memory(loading, text->bytes != NULL);
}

static const struct rule_file *supplied_file(const struct load_request *request, const char *path) {
    for (size_t i = 0; i < request->file_count; i++) {
        if (strcmp(request->files[i].path, path) == 0) {
            return &request->files[i];
        }
    }
    return NULL;
}

bool read_rule_file(struct loading *loading, const char *path, struct source_file *source) {
    const struct load_request *request = loading->request;
    loading_enter(loading, (struct source_file){.name = path});
    const char *folder = folder_of(loading, path);
    struct rule_file file = {.path = loading_join(loading, folder, basename(path))};
    const struct rule_file *supplied = supplied_file(request, file.path);
    if (supplied != NULL) {
        file.text = supplied->text;
    } else if (!read_from_disk(loading, request->folder != NULL ? file.path : path, &file.text)) {
        return false;
    }
    if (request->note_file != NULL) {
        request->note_file(request->context, &file);
    }
    *source = (struct source_file){.name = path, .folder = folder, .text = file.text};
    return true;
}

static bool exists(const struct loading *loading, const char *path) {
    return supplied_file(loading->request, path) != NULL ||
           (!loading->request->only_supplied_files && access(path, F_OK) == 0);
}

// As the XDG specification asks, a relative folder counts as unset.
static const char *users_file(struct loading *loading) {
    const struct load_request *request = loading->request;
    if (request->config_home != NULL && *request->config_home == '/') {
        return loading_join(loading, request->config_home, "/quiet/quiet.conf");
    }
    if (request->home != NULL && *request->home == '/') {
        return loading_join(loading, request->home, "/.config/quiet/quiet.conf");
    }
    return NULL;
}

const char *find_default_file(struct loading *loading) {
    const char *own = users_file(loading);
    if (own != NULL && exists(loading, own)) {
        return own;
    }
    return exists(loading, SYSTEM_RULE_FILE) ? SYSTEM_RULE_FILE : NULL;
}
