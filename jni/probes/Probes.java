package java.jfrcore;

import jdk.internal.misc.Unsafe;

/**
 * What instrumented code calls. Every class loader passes java.* on to the boot loader, and JVMTI lets the
 * module of a changed class read that loader's unnamed module. In java.base, HotSpot would warn of its
 * natives. It may call only natives, since any other method may itself have probes.
 */
public final class Probes {
    private static final int ALLOC = 1, METHOD = 2, MONITOR = 4;
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    // Both are set by the library. A method that is still running keeps its calls when the probes go off.
    private static volatile int groups;
    private static volatile int awaitedMonitors;

    private Probes() {}

    // A method's number comes in two halves, each small enough to need no constant.
    public static void entered(int high, int low) {
        if ((groups & METHOD) != 0)
            fireMethod(Thread.currentThread(), high << 15 | low, true);
    }

    public static void returning(int high, int low) {
        if ((groups & METHOD) != 0)
            fireMethod(Thread.currentThread(), high << 15 | low, false);
    }

    public static void allocated(Object object) {
        if ((groups & ALLOC) != 0 && object != null)
            fireAlloc(Thread.currentThread(), object);
    }

    // A new array holds nothing but null and the new arrays of its other dimensions.
    public static void allocatedNested(Object array) {
        allocated(array);
        if (array instanceof Object[]) {
            for (Object inner : (Object[]) array) {
                if (inner == null)
                    break;
                allocatedNested(inner);
            }
        }
    }

    public static void notified(Object monitor) {
        if ((groups & MONITOR) != 0 && monitor != null)
            fireNotify(Thread.currentThread(), monitor, isInflated(monitor), false);
    }

    public static void notifiedAll(Object monitor) {
        if ((groups & MONITOR) != 0 && monitor != null)
            fireNotify(Thread.currentThread(), monitor, isInflated(monitor), true);
    }

    public static void unlocking(Object monitor) {
        if (awaitedMonitors != 0 && monitor != null && isInflated(monitor))
            fireExitIfAwaited(Thread.currentThread(), monitor);
    }

    /*
     * HotSpot marks an object's header so before any thread waits for it or blocks on it. The others need no
     * tag, and on JDK 21 looking for one would inflate them, and slow their locking after the probes have
     * gone.
     */
    private static boolean isInflated(Object monitor) {
        return (UNSAFE.getLong(monitor, 0L) & 3) == 2;
    }

    private static native void fireMethod(Thread thread, int method, boolean isEntry);

    private static native void fireAlloc(Thread thread, Object object);

    private static native void fireNotify(Thread thread, Object monitor, boolean isInflated, boolean all);

    private static native void fireExitIfAwaited(Thread thread, Object monitor);
}
