package jdk.jfr.internal;

import jdk.internal.misc.Unsafe;

/**
 * Where the rewritten class JVM forwards the methods that the JIT would replace with HotSpot's own.
 * It also spares most events a JNI call: an instance is one thread's entry in a table of writers.
 */
final class JfrcoreNatives {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    // Not getId(), which a subclass may override.
    private static final long THREAD_ID = findThreadId();

    // Filled in by the library, by thread id. The writer that a carrier lends is at its id's complement.
    // Threads that share a slot take turns, through the natives.
    private static final JfrcoreNatives[] WRITERS = new JfrcoreNatives[4096];

    // Set by the library, once JfrcoreGuest is initialised.
    private static boolean hasGuests;

    // Set by the library while JDK 25 traces methods. A weak reference or a constructor may then record an
    // event inside the open one, so the helpers remember no keys.
    static volatile boolean tracesMethods;

    private Thread thread;
    Object writer;
    long positionAddress; // 0: the library wants to see the next commit

    static native void registerNatives();

    static native long counterTime();

    static native Object findEventWriter();

    private static native long commitInLibrary(long position);

    private static long findThreadId() {
        try {
            return UNSAFE.objectFieldOffset(Thread.class.getDeclaredField("tid"));
        } catch (NoSuchFieldException e) {
            throw new InternalError(e);
        }
    }

    static long idOf(Thread thread) {
        return UNSAFE.getLong(thread, THREAD_ID);
    }

    static JfrcoreNatives entry(Thread owner, long id) {
        JfrcoreNatives entry = WRITERS[(int) id & (WRITERS.length - 1)];
        return entry != null && entry.thread == owner ? entry : null;
    }

    static Object getEventWriter() {
        Thread current = Thread.currentThread();
        JfrcoreNatives entry = entry(current, idOf(current));
        if (entry != null)
            return entry.writer;
        return hasGuests ? JfrcoreGuest.borrowWriter(current) : findEventWriter();
    }

    static long commit(long position) {
        Thread current = Thread.currentThread();
        JfrcoreNatives entry = entry(current, idOf(current));
        if (entry == null && hasGuests)
            entry = JfrcoreGuest.carriersEntry(current);
        if (entry == null || entry.positionAddress == 0)
            return commitInLibrary(position);
        publish(null, entry.positionAddress, position);
        return position;
    }

    /**
     * A release, which pairs with the acquire in jfrc_buffer_end(). It takes what Unsafe.putAddress() does.
     */
    static void publish(Object unused, long address, long position) {
        UNSAFE.storeFence();
        UNSAFE.putLong(address, position);
    }

    static long getClassId(Class<?> type) {
        return JfrcoreClassKey.of(type);
    }

    static long getClassIdNonIntrinsic(Class<?> type) {
        return JfrcoreClassKey.of(type);
    }
}
