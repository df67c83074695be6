// A histogram of waiting times, whose size does not grow with the length of a run.
#pragma once

#include <stdint.h>

enum {
    LATENCY_BUCKET_US = 100,
    LATENCY_BUCKETS = 100000, // longer waits share the last
};

// Empty when zeroed.
typedef struct {
    uint64_t count;
    uint64_t longest_us;
    uint64_t buckets[LATENCY_BUCKETS];
} latency_histogram;

void record_latency(latency_histogram *histogram, uint64_t latency_us);

// The time that this fraction of the waits did not exceed, rounded up to a bucket.
double latency_percentile_ms(const latency_histogram *histogram, double fraction);
