// quiet reload. It hands the files' text over, as a process may be unable to read them again.
#include "cli/printable.h"
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/common.h"
#include "cli/service/processes.h"
#include "cli/service/snapshot.h"
#include "service/configs.h"
#include "service/counter.h"

// The rules are registered here, so that the status shows them before any process has printed.
static void publish(const struct shard *shard, const struct snapshot *snapshot) {
    struct control *control = shard->control;
    const uint32_t key = control_lock(control);
    struct control_command command;
    command_decode(control->command, &command);
    command.reloads++;
    for (size_t i = 0; i < MAX_CONFIGS; i++) {
        if (snapshot->rules[i] != NULL) {
            counts_register(shard->counts, snapshot->rules[i], command.reloads, &COUNTER);
        }
    }
    control_publish(control, command.reloads, snapshot->configs, buffer_text(&snapshot->files));
    control->broken_configs &= ~snapshot->configs;
    control_set_command(control, command);
    control_unlock(control, key);
}

static void note_change_of_name(const struct service *service, const struct snapshot *snapshot) {
    for (size_t i = 0; i < MAX_CONFIGS; i++) {
        const struct ruleset *rules = snapshot->rules[i];
        if (rules != NULL && rules->service != NULL &&
            strcmp(rules->service, service->shards[0].name) != 0) {
            report_warning("the rules now name the service %s; running processes stay in %s",
                           rules->service, service->label);
            return;
        }
    }
}

static void name_processes(const struct segment *refcount) {
    struct buffer found = {0};
    find_attached(refcount->id, &found);
    const struct member *members = (const struct member *)found.bytes;
    for (size_t i = 0; i < found.length / sizeof *members; i++) {
        fprintf(stderr, "  %d ", members[i].pid);
        printable_write(stderr, text_of(members[i].program));
        fputc('\n', stderr);
    }
    buffer_free(&found);
}

// Reports the processes whose config found no room in the list.
static bool report_left_out(const struct shard *shard) {
    struct segment refcount;
    if (!configs_find_refcount(shard->control, shard->user, MAX_CONFIGS, &refcount)) {
        return false;
    }
    report_error("these processes keep their rules until they restart, as a service can reload "
                 "only %d different sets of rule files and variables, of up to %d KiB each:",
                 MAX_CONFIGS, CONFIG_BYTES / 1024);
    name_processes(&refcount);
    return true;
}

static bool hand_over(const struct service *service, const struct snapshot *snapshots) {
    bool reaches_all = true;
    for (size_t i = 0; i < service->shard_count; i++) {
        publish(&service->shards[i], &snapshots[i]);
        note_change_of_name(service, &snapshots[i]);
        reaches_all &= !report_left_out(&service->shards[i]);
    }
    if (reaches_all) {
        const size_t processes = service_processes(service);
        printf("%s: reloaded, for %zu process%s\n", service->label, processes,
               processes == 1 ? "" : "es");
    }
    return reaches_all;
}

// Workers that have given up root may have the files that root's own processes use.
static bool reload(const struct service *service) {
    if (!service_is_valid(service) || !service_is_running(service)) {
        return false;
    }
    struct snapshot snapshots[MAX_SHARDS] = {0};
    bool is_ok = true;
    for (size_t i = 0; is_ok && i < service->shard_count; i++) {
        is_ok = snapshot_read(&snapshots[i], &service->shards[i], i > 0 ? &snapshots[0] : NULL);
    }
    if (!is_ok) {
        service->shards[0].control->reload_failures++;
        report_note("%s keeps the rules that it has", service->label);
    }
    const bool is_done = is_ok && hand_over(service, snapshots);
    for (size_t i = 0; i < service->shard_count; i++) {
        snapshot_free(&snapshots[i]);
    }
    return is_done;
}

int command_reload(const struct options *options) {
    return control_service("reload", options, reload);
}
