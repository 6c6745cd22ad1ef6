import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.LockSupport;

/** Mixed LIBRARY: spends known shares of CPU time in JNI code and in Java, beside threads that wait. */
public class Mixed {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static long sink;

    static native void inNative(long us);

    static void inJava(long us) {
        long value = 1;
        for (long end = THREADS.getCurrentThreadCpuTime() + us * 1000;
             THREADS.getCurrentThreadCpuTime() < end;) {
            for (int i = 0; i < 100_000; i++) {
                value = value * 31 + i;
            }
        }
        sink = value;
    }

    static long usedUs() {
        return THREADS.getCurrentThreadCpuTime() / 1000;
    }

    /** By turns, so that a moment in which the machine is taken away costs both alike. */
    static void work() {
        long nativeUs = 0, javaUs = 0;
        for (int turn = 1; turn <= 15; turn++) {
            long start = usedUs();
            inNative(turn * 30_000 - nativeUs);
            long middle = usedUs();
            inJava(turn * 10_000 - javaUs);
            nativeUs += middle - start;
            javaUs += usedUs() - middle;
        }
    }

    static long asleep() throws InterruptedException {
        long start = System.nanoTime();
        Thread.sleep(400);
        return System.nanoTime() - start;
    }

    static long awake() {
        long start = System.nanoTime();
        while (System.nanoTime() - start < 400_000_000) {
            inJava(1);
        }
        return System.nanoTime() - start;
    }

    static void start(String name, Runnable job, boolean waits) throws InterruptedException {
        Thread thread = new Thread(job, name);
        thread.setDaemon(true);
        thread.start();
        if (waits) {
            thread.join();
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        start("parked", () -> {
            while (true)
                LockSupport.park();
        }, false);
        start("worker", Mixed::work, true);
        double asleep = asleep();
        System.out.println(asleep / (asleep + awake()));
    }
}
