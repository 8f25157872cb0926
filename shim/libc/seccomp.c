// A filter is a classic BPF program, which only ever jumps forward.
#include "libc/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>

#ifdef __aarch64__
static const uint32_t ARCHITECTURE = AUDIT_ARCH_AARCH64;
#else
static const uint32_t ARCHITECTURE = AUDIT_ARCH_X86_64;
#endif

static bool is_harmless(uint32_t result) {
    const uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || action == SECCOMP_RET_ERRNO;
}

static bool holds(const struct sock_filter *jump, uint32_t value) {
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return (value & jump->k) != 0;
    }
}

// libseccomp and the filters that people write by hand need no more than these instructions.
bool seccomp_spares(const struct sock_fprog *filter, const struct system_call *call) {
    struct seccomp_data data = {.nr = call->number, .arch = ARCHITECTURE};
    memcpy(data.args, call->arguments, sizeof data.args);
    uint32_t value = 0;
    for (size_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof data - sizeof value) {
            memcpy(&value, (const char *)&data + step->k, sizeof value);
        } else if (step->code == (BPF_ALU | BPF_AND | BPF_K)) {
            value &= step->k;
        } else if (step->code == (BPF_JMP | BPF_JA)) {
            at += step->k;
        } else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K) {
            at += holds(step, value) ? step->jt : step->jf;
        } else {
            return step->code == (BPF_RET | BPF_K) && is_harmless(step->k);
        }
    }
    return false;
}
