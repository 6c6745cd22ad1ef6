package jdk.jfr.internal;

import jdk.internal.misc.Unsafe;

/**
 * Lends a carrier's writer to the virtual thread on it, without a JNI call. An instance remembers one
 * thread's key, until the library's cache of threads is cleared, a chunk ends or a thread is excluded.
 */
final class JfrcoreGuest {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final Class<?> VIRTUAL_THREAD = virtualThreadClass();
    private static final long CARRIER = UNSAFE.objectFieldOffset(VIRTUAL_THREAD, "carrierThread");
    private static final long WRITER_KEY = UNSAFE.objectFieldOffset(writerClass(), "threadID");
    private static final long WRITER_EXCLUDED = UNSAFE.objectFieldOffset(writerClass(), "excluded");
    private static final long GENERATION_ADDRESS = generationAddress();
    private static final long MARK_ADDRESS = markAddress();

    // By thread id. Threads that share a slot take turns, through the natives.
    private static final JfrcoreGuest[] KNOWN = new JfrcoreGuest[16384];

    private final long id;
    private final long key;
    private final long stamp;

    private JfrcoreGuest(long id, long key, long stamp) {
        this.id = id;
        this.key = key;
        this.stamp = stamp;
    }

    private static native Class<?> virtualThreadClass();

    private static native Class<?> writerClass();

    private static native long generationAddress();

    private static native long markAddress();

    /** The entry of the writer that `current` may borrow, if it is virtual. */
    static JfrcoreNatives carriersEntry(Thread current) {
        if (current.getClass() != VIRTUAL_THREAD)
            return null;
        Thread carrier = (Thread) UNSAFE.getReferenceVolatile(current, CARRIER);
        return carrier == null ? null : JfrcoreNatives.entry(carrier, ~JfrcoreNatives.idOf(carrier));
    }

    static Object borrowWriter(Thread current) {
        JfrcoreNatives entry = carriersEntry(current);
        if (entry == null || entry.positionAddress == 0)
            return JfrcoreNatives.findEventWriter();
        // As jfrc_writer_open_event(): the key stays good from here on.
        UNSAFE.putByte(UNSAFE.getLong(entry.positionAddress), (byte) 1);
        // Both only grow. The sum is odd unless the cache is being cleared.
        long stamp =
            UNSAFE.getLongVolatile(null, GENERATION_ADDRESS) + UNSAFE.getLongVolatile(null, MARK_ADDRESS);
        long id = JfrcoreNatives.idOf(current);
        JfrcoreGuest known = KNOWN[(int) id & (KNOWN.length - 1)];
        if (known == null || known.id != id || known.stamp != stamp)
            return askLibrary(id, stamp);
        UNSAFE.putLong(entry.writer, WRITER_KEY, known.key);
        UNSAFE.putBoolean(entry.writer, WRITER_EXCLUDED, false);
        return entry.writer;
    }

    private static Object askLibrary(long id, long stamp) {
        Object writer = JfrcoreNatives.findEventWriter();
        long key = writer == null || UNSAFE.getBoolean(writer, WRITER_EXCLUDED)
                       ? 0
                       : UNSAFE.getLong(writer, WRITER_KEY);
        try {
            if (key != 0 && stamp % 2 == 1 && !JfrcoreNatives.tracesMethods)
                KNOWN[(int) id & (KNOWN.length - 1)] = new JfrcoreGuest(id, key, stamp);
        } catch (VirtualMachineError fullHeapOrStack) {
            // The event does not depend on it.
        }
        return writer;
    }
}
