#include "ip.h"

#include <protocol/address.h>

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

enum {
    IP_BITS = 128,
    IPV4_OFFSET = 12,
    SUBSCRIBER_BITS = 64,
};

static orr_ip from_ipv4(struct in_addr address) {
    orr_ip ip = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(ip.s6_addr + IPV4_OFFSET, &address, sizeof address);
    return ip;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} socket_address;

static orr_ip ip_of(const socket_address *place) {
    return place->any.sa_family == AF_INET ? from_ipv4(place->ipv4.sin_addr)
                                           : place->ipv6.sin6_addr;
}

orr_ip orr_peer_ip(int descriptor) {
    socket_address place = {.ipv6 = {0}};
    getpeername(descriptor, &place.any, &(socklen_t){sizeof place});
    return ip_of(&place);
}

orr_ip orr_own_ip(int descriptor) {
    socket_address place = {.ipv6 = {0}};
    getsockname(descriptor, &place.any, &(socklen_t){sizeof place});
    return ip_of(&place);
}

static bool parse_bare(const char *text, size_t size, orr_ip *ip) {
    char copy[INET6_ADDRSTRLEN] = "";
    if (size >= sizeof copy) {
        return false;
    }
    memcpy(copy, text, size);
    struct in_addr ipv4;
    if (inet_pton(AF_INET, copy, &ipv4) == 1) {
        *ip = from_ipv4(ipv4);
        return true;
    }
    return inet_pton(AF_INET6, copy, ip) == 1;
}

bool orr_parse_ip(const char *text, size_t size, orr_ip *ip) {
    orr_address address;
    return parse_bare(text, size, ip) ||
           (orr_parse_address(text, size, "0", &address, &(orr_error){0}) &&
            parse_bare(address.host, strlen(address.host), ip));
}

static orr_ip keep_prefix(orr_ip ip, unsigned bits) {
    for (unsigned bit = bits; bit < IP_BITS; bit++) {
        ip.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
    }
    return ip;
}

bool orr_parse_ip_range(const char *text, size_t size, orr_ip_range *range) {
    const char *slash = memchr(text, '/', size);
    size_t address_size = slash ? (size_t)(slash - text) : size;
    if (!parse_bare(text, address_size, &range->first) || address_size + 1 == size) {
        return false;
    }
    unsigned bits = 0;
    for (size_t i = address_size + 1; i < size; i++) {
        if (!isdigit((unsigned char)text[i]) || bits > IP_BITS) {
            return false;
        }
        bits = bits * 10 + (unsigned)(text[i] - '0');
    }
    bool is_ipv4 = !memchr(text, ':', address_size);
    range->prefix_bits = slash ? bits + (is_ipv4 ? IPV4_OFFSET * 8 : 0) : IP_BITS;
    range->first = keep_prefix(range->first, range->prefix_bits);
    return range->prefix_bits <= IP_BITS;
}

void orr_format_ip(orr_ip ip, char text[INET6_ADDRSTRLEN]) {
    bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&ip);
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, ip.s6_addr + (is_ipv4 ? IPV4_OFFSET : 0), text,
              INET6_ADDRSTRLEN);
}

bool orr_ip_is_in(orr_ip ip, orr_ip_range range) {
    orr_ip prefix = keep_prefix(ip, range.prefix_bits);
    return IN6_ARE_ADDR_EQUAL(&prefix, &range.first);
}

bool orr_ip_is_localhost(orr_ip ip) {
    orr_ip ipv4 = from_ipv4((struct in_addr){htonl(INADDR_LOOPBACK)});
    return IN6_IS_ADDR_LOOPBACK(&ip) || IN6_ARE_ADDR_EQUAL(&ip, &ipv4);
}

orr_ip orr_subscriber_of(orr_ip ip) {
    return IN6_IS_ADDR_V4MAPPED(&ip) ? ip : keep_prefix(ip, SUBSCRIBER_BITS);
}
