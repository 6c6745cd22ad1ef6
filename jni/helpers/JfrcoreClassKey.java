package jdk.jfr.internal;

import java.lang.ref.WeakReference;
import jdk.internal.misc.Unsafe;

/** Remembers class keys for as long as the library's cache does, since looking one up there takes a lock. */
final class JfrcoreClassKey extends WeakReference<Class<?>> {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long GENERATION_ADDRESS = generationAddress();
    private static final JfrcoreClassKey[] KEYS = new JfrcoreClassKey[4096];

    private final long key;
    private final long generation;

    private JfrcoreClassKey(Class<?> type, long key, long generation) {
        super(type);
        this.key = key;
        this.generation = generation;
    }

    private static native long generationAddress();

    private static native long findKey(Class<?> type);

    static long of(Class<?> type) {
        long generation = UNSAFE.getLongVolatile(null, GENERATION_ADDRESS);
        int slot = System.identityHashCode(type) & (KEYS.length - 1);
        JfrcoreClassKey known = KEYS[slot];
        if (known != null && known.generation == generation && known.get() == type)
            return known.key;
        long key = findKey(type);
        try {
            if (key != 0 && generation % 2 == 0) // else the cache is being cleared
                KEYS[slot] = new JfrcoreClassKey(type, key, generation);
        } catch (VirtualMachineError fullHeapOrStack) {
            // The event does not depend on it.
        }
        return key;
    }
}
