#include <history/scene.h>

orr_scene_event orr_begin_event(const orr_scene *scene, uint32_t client, orr_entity about) {
    return (orr_scene_event){client, about, scene->event_bytes.size};
}

void orr_end_event(orr_scene *scene, orr_scene_event event) {
    event.size = scene->event_bytes.size - event.offset;
    if (!scene->event_bytes.failed) {
        (void)ORR_PUSH(NULL, &scene->events, event);
    }
}

void orr_clear_events(orr_scene *scene) {
    scene->events.count = 0;
    orr_buffer_clear(&scene->event_bytes);
}

void orr_free_events(orr_scene *scene) {
    ORR_FREE_ARRAY(NULL, &scene->events);
    orr_buffer_free(&scene->event_bytes);
}

bool orr_list_events(const orr_scene *scene, uint32_t client, const orr_replica *view,
                     orr_event_list *list) {
    list->count = 0;
    for (size_t i = 0; i < scene->events.count; i++) {
        const orr_scene_event *event = &scene->events.items[i];
        bool addressed = !event->client || event->client == client;
        if (addressed && (!event->about || !view || orr_recently_held(view, event->about))) {
            orr_bytes bytes = {scene->event_bytes.data + event->offset, (uint32_t)event->size};
            if (!ORR_PUSH(NULL, list, bytes)) {
                return false;
            }
        }
    }
    return true;
}
