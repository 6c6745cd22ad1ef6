package jdk.jfr.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Stable;

/**
 * Where the rewritten class JVM forwards the methods that the JIT would replace with HotSpot's own.
 * It also spares most events a JNI call: an instance is one thread's entry in a table of writers.
 */
final class JfrcoreNatives {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    // Not getId(), which a subclass may override.
    private static final long THREAD_ID = UNSAFE.objectFieldOffset(Thread.class, "tid");

    // Filled in by the library. Threads that share a slot take turns, through the natives.
    private static final JfrcoreNatives[] WRITERS = new JfrcoreNatives[4096];

    // Set once, and constants to the JIT from then on: see direct_clock.h.
    @Stable private static MethodHandle directClock;
    @Stable private static long clockAddress;

    private Thread thread;
    private Object writer;
    private long positionAddress; // 0: the library wants to see the next commit

    static native void registerNatives();

    private static native long counterTimeInLibrary();

    private static native Object findEventWriter();

    private static native long commitInLibrary(long position);

    static long counterTime() throws Throwable {
        MethodHandle clock = directClock;
        long address = clockAddress;
        return clock != null && address != 0 ? call(clock, address) : counterTimeInLibrary();
    }

    private static long call(MethodHandle clock, long address) throws Throwable {
        return (long) clock.invokeExact(address);
    }

    private static MethodType directClockType() {
        return MethodType.methodType(long.class, long.class);
    }

    /** Returns null if it refuses. The calls also do all the linking that an event would else have to. */
    private static MethodHandle useDirectClock(MethodHandle clock, long address) throws Throwable {
        for (int i = 0; i < 256; i++) {
            long before = counterTimeInLibrary(), ticks = call(clock, address);
            if (Math.abs(ticks - before) > 1L << 36)
                return null;
        }
        UNSAFE.storeFence();
        clockAddress = address;
        return directClock = clock;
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
        UNSAFE.storeFence();
        UNSAFE.putLong(entry.positionAddress, position);
        return position;
    }

    static long getClassId(Class<?> type) {
        return JfrcoreClassKey.of(type);
    }

    static long getClassIdNonIntrinsic(Class<?> type) {
        return JfrcoreClassKey.of(type);
    }
}
