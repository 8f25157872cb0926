// What unwinding needs to know of x86-64 and of AArch64.
#pragma once

#include <stdint.h>

// Compilers find their frames through these, so the other registers need not be followed.
enum unwind_register {
    REGISTER_FRAME,
    REGISTER_BASE, // takes the frame pointer's place in some functions that realign the stack
    REGISTER_RETURN,
    REGISTER_STACK,
    REGISTER_OTHER,
};

enum {
    SAVED_REGISTERS = REGISTER_STACK,
    FOLLOWED_REGISTERS = REGISTER_OTHER,
};

struct registers {
    uintptr_t values[FOLLOWED_REGISTERS];
};

#if defined(__x86_64__)

static const uint8_t DWARF_NUMBERS[FOLLOWED_REGISTERS] = {6, 3, 16, 7};
// The code to which a signal handler returns.
static const char SIGNAL_RETURN[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";

// As they are in the function into which this is inlined, with a return address that lies there.
__attribute__((always_inline)) static inline void registers_capture(struct registers *registers) {
    __asm__ volatile("mov %%rbp, 0(%1)\n"
                     "mov %%rbx, 8(%1)\n"
                     "lea 0(%%rip), %%rax\n"
                     "mov %%rax, 16(%1)\n"
                     "mov %%rsp, 24(%1)"
                     : "=m"(*registers)
                     : "r"(registers)
                     : "rax");
}

static inline uintptr_t without_signature(uintptr_t return_address) {
    return return_address;
}

#elif defined(__aarch64__)

static const uint8_t DWARF_NUMBERS[FOLLOWED_REGISTERS] = {29, 19, 30, 31};
static const char SIGNAL_RETURN[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4";

// Using x30 makes the function save its own return address first.
__attribute__((always_inline)) static inline void registers_capture(struct registers *registers) {
    __asm__ volatile("stp x29, x19, [%1]\n"
                     "adr x30, .\n"
                     "str x30, [%1, 16]\n"
                     "mov x30, sp\n"
                     "str x30, [%1, 24]"
                     : "=m"(*registers)
                     : "r"(registers)
                     : "x30");
}

// XPACLRI, which does nothing on processors that do not sign return addresses.
static inline uintptr_t without_signature(uintptr_t return_address) {
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link));
    return link;
}

#else
#error "libquiet runs on x86-64 and AArch64"
#endif
