#include "pacer.h"

enum {
    MAX_CATCH_UP_TICKS = 4
};

void host__restart_pacer(host__pacer *pacer, uint64_t now_ns) {
    pacer->origin_ns = now_ns;
    pacer->count = 0;
}

uint64_t host__next_due_ns(const host__pacer *pacer) {
    return pacer->origin_ns + (uint64_t)((double)(pacer->count + 1) * pacer->interval_ns);
}

bool host__take_tick(host__pacer *pacer, uint64_t now_ns) {
    uint64_t due_ns = host__next_due_ns(pacer);
    if (now_ns < due_ns) {
        return false;
    }
    uint64_t late_count = (uint64_t)((double)(now_ns - due_ns) / pacer->interval_ns);
    uint64_t dropped = late_count > MAX_CATCH_UP_TICKS ? late_count - MAX_CATCH_UP_TICKS : 0;
    pacer->dropped_count += dropped;
    pacer->count += dropped + 1;
    return true;
}
