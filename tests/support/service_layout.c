#include "tests/support/service_layout.h"

#include "service/control.h"
#include "service/counts.h"

const size_t CONTROL_BYTES = sizeof(struct control);
const size_t COUNTS_BYTES = sizeof(struct counts);

void pose_as_other_version(void *control) {
    ((struct control *)control)->layout++;
}

void leave_locked(void *control) {
    ((struct control *)control)->lock |= 1;
}

void hide_damage(void *control, void *counts) {
    struct control *spoilt = control;
    ((struct counts *)counts)->magic = SERVICE_MAGIC;
    memcpy(spoilt->slots, counts, sizeof spoilt->slots);
    memcpy(spoilt->publications, counts, sizeof spoilt->publications);
}
