import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.LongUnaryOperator;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/**
 * Samples every millisecond, with all else on, while classes are unloaded, code is thrown away and threads
 * come and go. -Dtest.seconds makes it a soak test.
 */
public class ChurnTest {
    static volatile boolean stop;
    static volatile Object sink;
    static final Object LOCK = new Object();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(long.class, 1L));
    static final MethodHandle CALL = SITE.dynamicInvoker();

    public static class Shortlived implements LongUnaryOperator {
        long down(long x, int depth) {
            return depth == 0 ? new long[4 + (int) (x & 63)].length : down(x * 31 + 7, depth - 1) + 1;
        }

        @Override
        public long applyAsLong(long x) {
            for (int i = 0; i < 5_000; i++)
                x += down(x, i & 15);
            return x;
        }
    }

    interface Step {
        void run(long round) throws Throwable;
    }

    static Thread repeat(Step step) {
        Thread thread = new Thread(() -> {
            try {
                for (long round = 0; !stop; round++)
                    step.run(round);
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        thread.start();
        return thread;
    }

    static void deoptimise(long round) throws Throwable {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            try {
                sum += (long) CALL.invokeExact() / (i & 0x3ff);
            } catch (ArithmeticException e) {
                sink = e;
            }
        }
        if (round % 8 == 0)
            SITE.setTarget(MethodHandles.constant(long.class, sum));
    }

    static void workUnderLock(long round) {
        synchronized (LOCK) {
            sink = new Shortlived().applyAsLong(round) + new java.io.File("/").list().length;
        }
    }

    static void comeAndGo(long round) throws Exception {
        Runnable work = () -> workUnderLock(round);
        Thread first = new Thread(work), second = null;
        first.start();
        if (Check.JDK >= 21)
            second = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        work.run();
        first.join();
        if (second != null)
            second.join();
    }

    static void loadAndDrop(long round) throws Exception {
        String name = Shortlived.class.getName();
        var operator =
            (LongUnaryOperator) new PrivateLoader(null, name).loadClass(name).getConstructor().newInstance();
        for (int i = 0; i <= round % 16; i++)
            sink = operator.applyAsLong(round);
        if (round % 50 == 10)
            System.gc();
    }

    static void testNothingCrashesOrHangs() throws Exception {
        List<Thread> threads = List.of(repeat(ChurnTest::loadAndDrop), repeat(ChurnTest::deoptimise),
                                       repeat(ChurnTest::comeAndGo));

        long end = System.nanoTime() + Long.getLong("test.seconds", 1) * 1_000_000_000L, samples = 0,
             failed = 0;
        do {
            try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
                for (String type : List.of("ExecutionSample", "NativeMethodSample"))
                    recording.enable("jdk." + type).withPeriod(Duration.ofMillis(1));
                for (String type : List.of("JavaMonitorEnter", "JavaMonitorWait", "ThreadPark", "ClassLoad"))
                    recording.enable("jdk." + type).withoutThreshold();
                recording.enable("jdk.OldObjectSample").with("cutoff", "1 s");
                recording.start();
                Thread.sleep(Math.max(300, Math.min(20_000, (end - System.nanoTime()) / 1_000_000)));
                recording.stop();
                Path file = Recordings.dump(recording);
                VmEvents events = new VmEvents(file);
                samples += events.of("ExecutionSample").size();
                failed += events.in("failedWalk", "ExecutionSample").size();
                events.of("NativeMethodSample").forEach(VmEvents::methods);
                Files.delete(file);
            }
        } while (System.nanoTime() < end ||
                 ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() == 0 && unloads());
        stop = true;
        for (Thread thread : threads)
            thread.join();
        System.out.printf("%d samples, %d failed walks, %d classes unloaded, %d threads%n", samples, failed,
                          ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount(),
                          ManagementFactory.getThreadMXBean().getTotalStartedThreadCount());
        Check.that(samples > 0, "no sample");
    }

    /** JDK 11's ZGC never does. */
    static boolean unloads() {
        return Check.JDK > 11 ||
            !ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-XX:+UseZGC");
    }
}
