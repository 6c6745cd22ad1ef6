import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;

/**
 * Samples every millisecond, with all else on, while classes are unloaded, code is thrown away and threads
 * come and go. -Dtest.seconds makes it a soak test.
 */
public class ChurnTest {
    static final Map<String, Set<String>> CALLERS =
        Map.of("down", Set.of("down", "applyAsLong"), "applyAsLong", Set.of("loadAndDrop", "workUnderLock"));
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

    /** A frame's caller is one that calls it in this file, unless the walk says that it does not know. */
    static boolean isPossible(List<String> methods) {
        for (int i = 0; i + 1 < methods.size(); i++) {
            String caller = methods.get(i + 1);
            if (CALLERS.containsKey(methods.get(i)) && !CALLERS.get(methods.get(i)).contains(caller) &&
                !caller.equals("failedWalk") && !caller.equals("unloadedMethod"))
                return false;
        }
        return true;
    }

    static VmEvents record(long millis) throws Exception {
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            for (String type : List.of("ExecutionSample", "NativeMethodSample"))
                recording.enable("jdk." + type).withPeriod(Duration.ofMillis(1));
            for (String type : List.of("JavaMonitorEnter", "JavaMonitorWait", "ThreadPark", "ClassLoad"))
                recording.enable("jdk." + type).withoutThreshold();
            recording.enable("jdk.OldObjectSample").with("cutoff", "1 s");
            recording.start();
            Thread.sleep(millis);
            recording.stop();
            Path file = Recordings.dump(recording);
            VmEvents events = new VmEvents(file);
            Files.delete(file);
            return events;
        }
    }

    static void testSamplesStayRight() throws Exception {
        List<Thread> threads = List.of(repeat(ChurnTest::loadAndDrop), repeat(ChurnTest::deoptimise),
                                       repeat(ChurnTest::comeAndGo));
        long end = System.nanoTime() + Long.getLong("test.seconds", 1) * 1_000_000_000L;
        Map<String, Long> counts = new TreeMap<>();
        List<List<String>> impossible = new ArrayList<>();
        Callable<Boolean> round = () -> {
            long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
            VmEvents events = record(Math.max(300, Math.min(20_000, (end - System.nanoTime()) / 1_000_000)));
            counts.merge("unloaded",
                         ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() - unloaded,
                         Long::sum);
            counts.merge("all", (long) events.of("ExecutionSample").size(), Long::sum);
            for (String method : List.of("loadAndDrop", "deoptimise", "workUnderLock", "failedWalk"))
                counts.merge(method, (long) events.in(method, "ExecutionSample").size(), Long::sum);
            for (String type : List.of("ExecutionSample", "NativeMethodSample"))
                events.of(type)
                    .stream()
                    .map(VmEvents::methods)
                    .filter(methods -> !isPossible(methods))
                    .forEach(impossible::add);
            return (counts.get("unloaded") > 0 || !unloads()) && counts.get("all") >= 500 &&
                Stream.of("loadAndDrop", "deoptimise", "workUnderLock")
                    .allMatch(name -> counts.get(name) >= 20);
        };
        Check.eventually("samples of each kind of work, while classes are unloaded", round);
        while (System.nanoTime() < end)
            round.call();
        stop = true;
        for (Thread thread : threads)
            thread.join();
        System.out.println(counts + ", impossible: " + impossible.size());
        // HotSpot's sampler takes a stale frame for a live one now and then, also without jfrcore. Ours must
        // never.
        Check.that(impossible.size() <= (Check.VM_EVENTS.equals("own") ? 0 : counts.get("all") / 100),
                   impossible);
        Check.that(counts.get("failedWalk") <= counts.get("all") / 10, counts);
    }

    /** JDK 11's ZGC never does. */
    static boolean unloads() {
        return Check.JDK > 11 ||
            !ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-XX:+UseZGC");
    }
}
