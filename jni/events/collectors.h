/* Which garbage collector HotSpot runs. */
#ifndef JFRC_EVENTS_COLLECTORS_H
#define JFRC_EVENTS_COLLECTORS_H

enum jfrc_pause_kind {
    JFRC_PAUSE_YOUNG,
    JFRC_PAUSE_FULL,
    JFRC_PAUSE_CONCURRENT, /* a pause within a concurrent cycle */
    JFRC_PAUSE_KINDS,
};

/* In the names that HotSpot's recordings use. NULL where the collector has no such thing. */
struct jfrc_collector {
    const char *flag;
    const char *young, *old;
    const char *pauses[JFRC_PAUSE_KINDS];
    unsigned pauses_a_cycle; /* in its shortest collection */
};

/* NULL if it is none that we know. */
const struct jfrc_collector *jfrc_collector_find(void);

#endif
