/* What a pool does with events. */
#ifndef JFRC_BUFFERS_MODE_H
#define JFRC_BUFFERS_MODE_H

enum jfrc_pool_mode {
    JFRC_POOL_OFF,    /* events are thrown away */
    JFRC_POOL_RETAIN, /* the oldest events make room for the newest */
    JFRC_POOL_DRAIN,  /* the consumer takes them; any that it is too late for are counted as lost */
};

enum {
    /*
     * How long a writer waits for room in a full queue. Writers that outnumber the cores starve the
     * consumer, and a pause hands it a core. A slow or hung disk must cost events and not the
     * application's time: nobody waits while the consumer is mostly blocked, nor after one wait in
     * vain until the queue is half empty.
     */
    JFRC_POOL_PATIENCE_MS = 50,
    /*
     * A signal handler may have interrupted what the consumer waits for, such as malloc(). So even where
     * writers block, one that may be in a handler waits only this long for a consumer that is not at the
     * disk.
     */
    JFRC_POOL_STUCK_MS = 500,
    /* Any other writer may hold such a lock too, as the one that the application's log function takes. */
    JFRC_POOL_DEADLOCK_MS = 5000,
};

#endif
