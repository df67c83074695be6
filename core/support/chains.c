#include <support/chains.h>

bool orr_chain(orr_chains *chains, uint64_t key, uint32_t value) {
    orr_link link = {value, (uint32_t)orr_map_get(&chains->heads, key)};
    return ORR_PUSH(NULL, &chains->links, link) &&
           orr_map_put(NULL, &chains->heads, key, chains->links.count);
}

const orr_link *orr_first_link(const orr_chains *chains, uint64_t key) {
    uint64_t head = orr_map_get(&chains->heads, key);
    return head ? &chains->links.items[head - 1] : NULL;
}

const orr_link *orr_next_link(const orr_chains *chains, const orr_link *link) {
    return link->next ? &chains->links.items[link->next - 1] : NULL;
}

void orr_clear_chains(orr_chains *chains) {
    orr_map_clear(&chains->heads);
    chains->links.count = 0;
}

void orr_free_chains(orr_chains *chains) {
    orr_map_free(NULL, &chains->heads);
    ORR_FREE_ARRAY(NULL, &chains->links);
}
