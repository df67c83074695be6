// IP addresses and ranges. IPv4 is held as ::ffff:a.b.c.d, which is how a dual-stack socket has it.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct in6_addr orr_ip;

typedef struct {
    orr_ip first;
    unsigned prefix_bits; // of 128
} orr_ip_range;

// The two ends of a connected socket; all zeros once it has been reset.
orr_ip orr_peer_ip(int descriptor);
orr_ip orr_own_ip(int descriptor);

// Takes 1.2.3.4 or ::1, and ignores the port of 1.2.3.4:80 or [::1]:80.
bool orr_parse_ip(const char *text, size_t size, orr_ip *ip);

// Takes an address, or ADDRESS/BITS.
bool orr_parse_ip_range(const char *text, size_t size, orr_ip_range *range);

void orr_format_ip(orr_ip ip, char text[INET6_ADDRSTRLEN]);
bool orr_ip_is_in(orr_ip ip, orr_ip_range range);
bool orr_ip_is_localhost(orr_ip ip);

// What one subscriber has: an IPv4 address, or an IPv6 /64.
orr_ip orr_subscriber_of(orr_ip ip);
