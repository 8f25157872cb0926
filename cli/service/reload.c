// quiet reload. It hands the files' text over, as a process may be unable to read them again.
#include "cli/printable.h"
#include "cli/report.h"
#include "cli/service/begin.h"
#include "cli/service/commands.h"
#include "cli/service/processes.h"
#include "cli/service/snapshot.h"
#include "service/counter.h"
#include "service/setups.h"

// The rules are enrolled here, so that the status shows them before any process has printed.
static void publish(const struct share *share, const struct snapshot *snapshot) {
    struct control *control = share->control;
    const uint32_t key = control_lock(control);
    struct control_command control_command;
    control_command_read(control->control_command, &control_command);
    control_command.reloads++;
    for (size_t i = 0; i < MAX_SETUPS; i++) {
        if (snapshot->rules[i] != NULL) {
            counts_enrol(share->counts, snapshot->rules[i], control_command.reloads, &COUNTER);
        }
    }
    control_publish(control, control_command.reloads, snapshot->setups,
                    buffer_text(&snapshot->files));
    control_set_command(control, control_command);
    control_unlock(control, key);
}

static void note_change_of_name(const struct service *service, const struct snapshot *snapshot) {
    for (size_t i = 0; i < MAX_SETUPS; i++) {
        const struct ruleset *rules = snapshot->rules[i];
        if (rules != NULL && rules->service != NULL && strcmp(rules->service, service->name) != 0) {
            report_warning("the rules now name the service %s; running processes stay in %s",
                           rules->service, service->label);
            return;
        }
    }
}

static void name_processes(const struct segment *witness) {
    struct buffer found = {0};
    find_attached(witness, 1, &found);
    const struct member *members = (const struct member *)found.bytes;
    for (size_t i = 0; i < found.length / sizeof *members; i++) {
        fprintf(stderr, "  %d ", members[i].pid);
        printable_write(stderr, text_of(members[i].program));
        fputc('\n', stderr);
    }
    buffer_free(&found);
}

// Those whose setup found no room in the list.
static bool report_left_out(const struct share *share) {
    struct segment witness;
    if (!setups_find_witness(share->control, share->user, MAX_SETUPS, &witness)) {
        return false;
    }
    report_error("these processes keep their rules until they restart, as a service can reload "
                 "only %d different sets of QUIET_ variables, of up to %d KiB each:",
                 MAX_SETUPS, SETUP_BYTES / 1024);
    name_processes(&witness);
    return true;
}

static bool hand_over(const struct service *service, const struct snapshot *snapshots) {
    bool reaches_all = true;
    for (size_t i = 0; i < service->share_count; i++) {
        publish(&service->shares[i], &snapshots[i]);
        note_change_of_name(service, &snapshots[i]);
        reaches_all &= !report_left_out(&service->shares[i]);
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
    if (!service_is_sound(service) || !service_is_running(service)) {
        return false;
    }
    struct snapshot snapshots[MAX_SHARES] = {0};
    bool is_right = true;
    for (size_t i = 0; is_right && i < service->share_count; i++) {
        is_right = snapshot_read(&snapshots[i], &service->shares[i], i > 0 ? &snapshots[0] : NULL);
    }
    if (!is_right) {
        report_note("%s keeps the rules that it has", service->label);
    }
    const bool is_done = is_right && hand_over(service, snapshots);
    for (size_t i = 0; i < service->share_count; i++) {
        snapshot_free(&snapshots[i]);
    }
    return is_done;
}

int command_reload(const struct options *options) {
    return control_service("reload", options, reload);
}
