// Joining a cluster, and what its nodes say to each other.
#include "cluster.h"

#include <stdio.h>
#include <string.h>

#define ANSWER_TIMEOUT_NS (30 * ORR_SECOND_NS) // a game may take long to start

static void take_broadcast(void *context, const store__message *message) {
    const orr_node_desc *node = context;
    node->on_broadcast(node->context, store__node_in(message->subject, NULL), message->body);
}

static void take_question(void *context, const store__message *message) {
    const orr_node_desc *node = context;
    if (message->reply) {
        node->on_question(node->context, message->body, message->reply);
    }
}

static bool subscribe(orr_cluster *cluster, orr_error *error) {
    store__nats *nats = cluster->streams.nats;
    store__name broadcasts = store__node_subject(&cluster->streams.desc, "news", 0);
    store__name questions = store__node_subject(&cluster->streams.desc, "ask", cluster->lease.node);
    cluster->broadcasts =
        nats->subscribe(nats, broadcasts.text, take_broadcast, &cluster->node, error);
    if (cluster->broadcasts) {
        cluster->questions =
            nats->subscribe(nats, questions.text, take_question, &cluster->node, error);
    }
    return cluster->questions != NULL;
}

bool orr_join_cluster(orr_cluster *cluster, const orr_node_desc *desc, orr_error *error) {
    cluster->node = *desc;
    return store__take_lease(&cluster->lease, desc->url, error) &&
           store__start_pruner(&cluster->pruner, error) &&
           store__start_log_collector(&cluster->log_collector, error) &&
           store__start_publisher(&cluster->publisher, error) &&
           (!desc->on_broadcast || subscribe(cluster, error));
}

void orr_stop_listening(orr_cluster *cluster) {
    cluster->streams.nats->unsubscribe(cluster->broadcasts);
    cluster->streams.nats->unsubscribe(cluster->questions);
    cluster->broadcasts = NULL;
    cluster->questions = NULL;
    while (cluster->topic_count > 0) {
        const store__topic *topic = &cluster->topics[--cluster->topic_count];
        cluster->streams.nats->unsubscribe(topic->subscriptions[0]);
        cluster->streams.nats->unsubscribe(topic->subscriptions[1]);
    }
}

orr_node orr_own_node(const orr_cluster *cluster) {
    return cluster->lease.node;
}

bool orr_check_lease(orr_cluster *cluster, orr_error *error) {
    return store__check_lease(&cluster->lease, error);
}

bool orr_check_cluster(orr_cluster *cluster, orr_error *error) {
    return store__check_streams(&cluster->streams, store__holds_lease(&cluster->lease), error);
}

void orr_suspend_sharing(orr_cluster *cluster) {
    ORR_LOCK_SCOPE(&cluster->base.lock);
    store__bar_log(&cluster->publisher.log);
}

static bool add_node(void *context, const store__message *lease, orr_error *error) {
    orr_nodes *nodes = context;
    return ORR_PUSH(NULL, nodes, store__node_in(lease->subject, NULL)) || ORR_FAIL_MEMORY(error);
}

bool orr_list_nodes(orr_cluster *cluster, orr_nodes *nodes, orr_error *error) {
    store__address leases = store__lease_address(&cluster->streams.desc, 0);
    nodes->count = 0;
    return cluster->streams.nats->list(cluster->streams.nats, leases, add_node, nodes, error);
}

void orr_broadcast(orr_cluster *cluster, orr_file_bytes body) {
    store__name subject = store__node_subject(&cluster->streams.desc, "news", cluster->lease.node);
    cluster->streams.nats->publish(cluster->streams.nats,
                                   &(store__message){subject.text, .body = body}, &(orr_error){0});
}

size_t orr_max_broadcast_bytes(orr_cluster *cluster) {
    return cluster->streams.nats->max_body_bytes(cluster->streams.nats);
}

static store__name topic_subject(const orr_cluster *cluster, orr_node node, const char *topic) {
    const orr_cluster_desc *desc = &cluster->streams.desc;
    return node ? store__make_name("%s.%s", store__node_subject(desc, "tell", node).text, topic)
                : store__make_name("%s.tell.all.%s", desc->name, topic);
}

void orr_tell_node(orr_cluster *cluster, orr_node node, const char *topic, orr_file_bytes body) {
    store__name subject = topic_subject(cluster, node, topic);
    cluster->streams.nats->publish(cluster->streams.nats,
                                   &(store__message){subject.text, .body = body}, &(orr_error){0});
}

static void take_told(void *context, const store__message *message) {
    const store__topic *topic = context;
    topic->listener(topic->context, message->body);
}

bool orr_listen_to_topic(orr_cluster *cluster, const char *topic, orr_topic_listener *listener,
                         void *context, orr_error *error) {
    ORR_ASSERT(cluster->topic_count < MAX_TOPICS);
    store__nats *nats = cluster->streams.nats;
    store__topic *heard = &cluster->topics[cluster->topic_count++];
    *heard = (store__topic){listener, context};
    for (size_t i = 0; i < ORR_COUNT_OF(heard->subscriptions); i++) {
        store__name subject = topic_subject(cluster, i == 0 ? cluster->lease.node : 0, topic);
        heard->subscriptions[i] = nats->subscribe(nats, subject.text, take_told, heard, error);
        if (!heard->subscriptions[i]) {
            return false;
        }
    }
    return true;
}

// An answer is either "done", or the name of an error code, a space, and its message.
static void take_answer(void *context, const store__message *answer) {
    orr_error *error = context;
    const char *text = answer->body.size ? (const char *)answer->body.data : "";
    const char *space = memchr(text, ' ', answer->body.size);
    error->code = ORR_OK;
    if (space) {
        size_t size = (size_t)(space - text);
        orr_set_error(error, orr_status_named(text, size), "%.*s",
                      (int)(answer->body.size - size - 1), space + 1);
    }
}

bool orr_ask_node(orr_cluster *cluster, orr_node node, orr_file_bytes question, orr_error *error) {
    store__name subject = store__node_subject(&cluster->streams.desc, "ask", node);
    if (!cluster->streams.nats->request(cluster->streams.nats,
                                        &(store__message){subject.text, .body = question},
                                        ANSWER_TIMEOUT_NS, take_answer, error, error)) {
        return ORR_FAIL_IN(error, "the world's node was asked");
    }
    return error->code == ORR_OK;
}

void orr_answer_node(orr_cluster *cluster, const char *asker, const orr_error *error) {
    char text[sizeof error->message + 32] = "done";
    if (error) {
        snprintf(text, sizeof text, "%s %s", orr_status_name(error->code), error->message);
    }
    store__message answer = {asker, .body = {(const uint8_t *)text, strlen(text)}};
    cluster->streams.nats->publish(cluster->streams.nats, &answer, &(orr_error){0});
}
