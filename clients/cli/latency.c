#include "latency.h"

#include <support/memory.h>

void record_latency(latency_histogram *histogram, uint64_t latency_us) {
    histogram->buckets[ORR_MIN(latency_us / LATENCY_BUCKET_US, LATENCY_BUCKETS - 1)]++;
    histogram->longest_us = ORR_MAX(histogram->longest_us, latency_us);
    histogram->count++;
}

double latency_percentile_ms(const latency_histogram *histogram, double fraction) {
    uint64_t seen = 0;
    for (uint64_t i = 0; i + 1 < LATENCY_BUCKETS; i++) {
        seen += histogram->buckets[i];
        if ((double)seen >= fraction * (double)histogram->count) {
            return (double)ORR_MIN((i + 1) * LATENCY_BUCKET_US, histogram->longest_us) / 1000;
        }
    }
    return (double)histogram->longest_us / 1000;
}
