package jdk.jfr.internal;

import java.lang.ref.WeakReference;
import jdk.internal.misc.Unsafe;

/** Remembers class keys for as long as the library's cache does, since looking one up there takes a lock. */
final class JfrcoreClassKey extends WeakReference<Class<?>> {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long GENERATION_ADDRESS = generationAddress();
    private static final int PROBES = 8;
    private static final int MAX_SLOTS = 1 << 19;

    // Threads race to fill and replace it, and at worst look a key up again.
    private static JfrcoreClassKey[] keys = new JfrcoreClassKey[1024];

    private final int hash;
    private final long key;
    private final long generation;

    private JfrcoreClassKey(Class<?> type, int hash, long key, long generation) {
        super(type);
        this.hash = hash;
        this.key = key;
        this.generation = generation;
    }

    private static native long generationAddress();

    private static native long findKey(Class<?> type);

    static long of(Class<?> type) {
        if (JfrcoreNatives.tracesMethods)
            return findKey(type);
        long generation = UNSAFE.getLongVolatile(null, GENERATION_ADDRESS);
        JfrcoreClassKey[] table = keys;
        int hash = System.identityHashCode(type);
        for (int i = 0; i < PROBES; i++) {
            JfrcoreClassKey known = table[(hash + i) & (table.length - 1)];
            if (known == null)
                break;
            if (known.hash == hash && known.generation == generation && known.get() == type)
                return known.key;
        }
        long key = findKey(type);
        try {
            // An odd generation means that the cache is being cleared.
            if (key != 0 && generation % 2 == 0 && !JfrcoreNatives.tracesMethods)
                new JfrcoreClassKey(type, hash, key, generation).remember(table);
        } catch (VirtualMachineError fullHeapOrStack) {
            // The event does not depend on it.
        }
        return key;
    }

    private boolean takeFreeSlot(JfrcoreClassKey[] table) {
        for (int i = 0; i < PROBES; i++) {
            int slot = (hash + i) & (table.length - 1);
            JfrcoreClassKey other = table[slot];
            if (other == null || other.generation != generation || other.get() == null) {
                table[slot] = this;
                return true;
            }
        }
        return false;
    }

    private void remember(JfrcoreClassKey[] table) {
        if (takeFreeSlot(table) || table.length == MAX_SLOTS)
            return;
        JfrcoreClassKey[] larger = new JfrcoreClassKey[2 * table.length];
        for (JfrcoreClassKey other : table) {
            if (other != null && other.generation == generation)
                other.takeFreeSlot(larger);
        }
        takeFreeSlot(larger);
        keys = larger;
    }
}
