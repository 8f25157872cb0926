#include "cli/service/snapshot.h"

#include "cli/check/examples.h"
#include "cli/report.h"
#include "loader/builtin.h"
#include "service/configs.h"
#include "service/packing.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static void keep_file(void *context, const struct rule_file *file) {
    struct buffer *files = context;
    if (!has_packed_file(buffer_text(files), file->path)) {
        pack_file(file, files);
        require_memory(!files->failed);
    }
}

// What has been read is not read again, so every config gets the same version of a file.
static struct ruleset *load(struct load_request request, struct snapshot *snapshot,
                            const struct snapshot *known) {
    struct buffer supplied = {0};
    struct buffer array = {0};
    buffer_append(&supplied, buffer_text(&snapshot->files));
    buffer_append(&supplied, known != NULL ? buffer_text(&known->files) : text_of(""));
    require_memory(!supplied.failed && unpack_files(buffer_text(&supplied), &array, &request));
    request.report = report_load_error;
    request.note_file = keep_file;
    request.context = &snapshot->files;
    struct ruleset *rules = load_rules(&request);
    buffer_free(&array);
    buffer_free(&supplied);
    return rules;
}

static bool is_from_preset(const struct rule *rule) {
    const struct builtin_file *preset = builtin_preset_named(rule->file);
    return preset != NULL && preset->name == rule->file;
}

// Of the files alone: what a process's variables overrule is no error in them.
static bool examples_hold(struct load_request request, struct snapshot *snapshot) {
    request.defaults_after_text &= request.drop == NULL && request.drop_library == NULL;
    request.drop = request.drop_library = request.show = request.level = NULL;
    request.with_examples = true;
    struct ruleset *rules = load(request, snapshot, NULL);
    size_t failures = rules == NULL;
    for (size_t i = 0; rules != NULL && i < rules->count; i++) {
        failures += is_from_preset(&rules->rules[i]) ? 0 : examples_run(rules, &rules->rules[i]);
    }
    ruleset_free(rules);
    return failures == 0;
}

// A config that makes no sense is left out, and its processes are named later.
static bool read_config(struct snapshot *snapshot, const struct shard *shard, size_t index,
                        const struct snapshot *known) {
    struct buffer config = {0};
    require_memory(buffer_append(&config, configs_text(shard->control, index)));
    struct load_request request;
    bool is_ok = true;
    if (unpack_setup(buffer_text(&config), &request)) {
        snapshot->configs |= 1ULL << index;
        snapshot->rules[index] = load(request, snapshot, known);
        is_ok = snapshot->rules[index] != NULL && examples_hold(request, snapshot);
    }
    buffer_free(&config);
    return is_ok;
}

static bool read_configs(struct snapshot *snapshot, const struct shard *shard,
                         const struct snapshot *known) {
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        struct segment refcount;
        if (configs_find_refcount(shard->control, shard->user, index, &refcount) &&
            !read_config(snapshot, shard, index, known)) {
            return false;
        }
    }
    if (snapshot->files.length > PUBLICATION_BYTES) {
        report_error("the rule files are larger than %d MiB together; shorten them, or restart",
                     PUBLICATION_BYTES / (1024 * 1024));
        return false;
    }
    return true;
}

static bool become(uid_t user, gid_t group) {
    const struct passwd *account = getpwuid(user);
    const int grouped = account != NULL ? initgroups(account->pw_name, group) : setgroups(0, NULL);
    if (grouped != 0 || setegid(group) != 0 || seteuid(user) != 0) {
        report_error("cannot read the rule files as user %u: %s; run this command as that user",
                     user, strerror(errno));
        return false;
    }
    return true;
}

bool snapshot_read(struct snapshot *snapshot, const struct shard *shard,
                   const struct snapshot *known) {
    *snapshot = (struct snapshot){0};
    const uid_t own = geteuid();
    if (shard->user == own) {
        return read_configs(snapshot, shard, known);
    }
    const bool is_ok = become(shard->user, shard->group) && read_configs(snapshot, shard, known);
    return seteuid(own) == 0 && is_ok;
}

void snapshot_free(struct snapshot *snapshot) {
    for (size_t i = 0; i < MAX_CONFIGS; i++) {
        ruleset_free(snapshot->rules[i]);
    }
    buffer_free(&snapshot->files);
}
