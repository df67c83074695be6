// Which options make sense together, and for which fields.
#pragma once

#include <orrery/component.h>

bool orr__check_options(const orr_world *world, const orr_component_desc *desc,
                        const orr_type *type, orr_error *error);

// Apart from the name, fields and defaults.
bool orr__same_options(const orr_component_desc *a, const orr_component_desc *b);

bool orr__merges(const orr_component_desc *desc, const orr_type *type);
