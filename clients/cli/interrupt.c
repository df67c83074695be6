#include "interrupt.h"

#include <signal.h>
#include <stddef.h>

static sigset_t interrupts(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGPIPE);
    return signals;
}

void hold_interrupts(void) {
    sigset_t signals = interrupts();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

void release_interrupts(void) {
    sigset_t signals = interrupts();
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

bool was_interrupted(void) {
    sigset_t signals = interrupts();
    return sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0;
}

bool is_interrupted(void) {
    sigset_t signals = interrupts();
    sigset_t waiting;
    sigpending(&waiting);
    sigandset(&waiting, &waiting, &signals);
    return !sigisemptyset(&waiting);
}
