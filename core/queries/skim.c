#include "queries/skim.h"

#include "queries/columns.h"

bool orr__start_skim(orr__skim *skim, const orr_query *query, const orr__walk *walk) {
    const orr__storage *storage = &query->world->storage;
    skim->world = query->world;
    skim->walk = walk;
    skim->term_count = 0;
    for (uint32_t i = 0; i < query->term_count && !walk->ids_only; i++) {
        const orr__term *term = &query->terms[i];
        const orr__component *component = orr__component_at(query->world, term->component);
        const orr_component_desc *options = &component->info.options;
        if (!orr__term_has_values(query->world, term)) {
            continue;
        }
        bool notes_writes = options->spatial || options->extent || component->bulky;
        if (options->relation || component->has_derived || (notes_writes && !term->read_only)) {
            return false;
        }
        orr__skimmed_term *skimmed = &skim->terms[skim->term_count++];
        *skimmed = (orr__skimmed_term){.term = i, .writes = !term->read_only};
        if (term->component < storage->cells.count) {
            skimmed->cells = storage->cells.items[term->component];
        }
    }
    return !walk->one_by_one;
}
