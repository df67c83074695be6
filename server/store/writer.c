#include <store/writer.h>
#include <support/errors.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct queued_job {
    STAILQ_ENTRY(queued_job) link;
    orr_write_job job;
} queued_job;

struct orr_writer {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    STAILQ_HEAD(, queued_job) jobs;
    bool stopping;
    atomic_size_t backlog_bytes;
};

// NULL once the writer is stopping and has nothing left.
static queued_job *next_job(orr_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    while (STAILQ_EMPTY(&writer->jobs) && !writer->stopping) {
        pthread_cond_wait(&writer->changed, &writer->lock);
    }
    queued_job *next = STAILQ_FIRST(&writer->jobs);
    if (next) {
        STAILQ_REMOVE_HEAD(&writer->jobs, link);
    }
    pthread_mutex_unlock(&writer->lock);
    return next;
}

static void *work(void *context) {
    orr_writer *writer = context;
    for (queued_job *next; (next = next_job(writer)) != NULL; free(next)) {
        orr_write_job *job = &next->job;
        orr_error error;
        bool written =
            job->file
                ? orr_write_file(job->file, job->bytes.data, job->bytes.size, &error)
                : orr_replace_file(job->path, job->bytes.data, job->bytes.size, false, &error);
        writer->backlog_bytes -= job->bytes.size;
        orr_buffer_free(&job->bytes);
        job->done(job->context, written ? NULL : &error);
    }
    return NULL;
}

orr_writer *orr_start_writer(orr_error *error) {
    orr_writer *writer = malloc(sizeof *writer);
    if (writer) {
        *writer =
            (orr_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
        STAILQ_INIT(&writer->jobs);
    }
    if (!writer || pthread_create(&writer->thread, NULL, work, writer) != 0) {
        orr_set_error(error, ORR_NO_MEMORY, "cannot start the thread that writes files");
        free(writer);
        return NULL;
    }
    return writer;
}

void orr_stop_writer(orr_writer *writer) {
    if (!writer) {
        return;
    }
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    free(writer);
}

void orr_write_later(orr_writer *writer, orr_write_job job) {
    queued_job *queued = job.bytes.failed ? NULL : malloc(sizeof *queued);
    if (!queued) {
        orr_buffer_free(&job.bytes);
        job.done(job.context, &(orr_error){ORR_NO_MEMORY, "out of memory for a file's bytes"});
        return;
    }
    queued->job = job;
    writer->backlog_bytes += job.bytes.size;
    pthread_mutex_lock(&writer->lock);
    STAILQ_INSERT_TAIL(&writer->jobs, queued, link);
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

size_t orr_writer_backlog(const orr_writer *writer) {
    return writer->backlog_bytes;
}
