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

    // Filled in by the library. Threads that share a slot take turns, through the natives.
    private static final JfrcoreNatives[] WRITERS = new JfrcoreNatives[4096];

    private Thread thread;
    private Object writer;
    private long positionAddress; // 0: the library wants to see the next commit

    static native void registerNatives();

    static native long counterTime();

    private static native Object findEventWriter();

    private static native long commitInLibrary(long position);

    private static long findThreadId() {
        try {
            return UNSAFE.objectFieldOffset(Thread.class.getDeclaredField("tid"));
        } catch (NoSuchFieldException e) {
            throw new InternalError(e);
        }
    }

    private static JfrcoreNatives entry() {
        Thread current = Thread.currentThread();
        JfrcoreNatives entry = WRITERS[(int) UNSAFE.getLong(current, THREAD_ID) & (WRITERS.length - 1)];
        return entry != null && entry.thread == current ? entry : null;
    }

    static Object getEventWriter() {
        JfrcoreNatives entry = entry();
        return entry != null ? entry.writer : findEventWriter();
    }

    static long commit(long position) {
        JfrcoreNatives entry = entry();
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
