import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import jdk.jfr.Configuration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.RecordingState;

/** A program with a JNI library, and a Java agent too. Its argument names the method to run. */
public class Guest {
    private static Instrumentation instrumentation;
    static final long PARK_NS = 1_000_001;
    static volatile Object sink;
    static Thread latecomer;

    @Name("test.Job")
    static class Job extends Event {}

    static native void note(String text);

    static native void noteInCriticalRegion(byte[] array, boolean prepares);

    static native void noteInHandlers();

    static native boolean isSampledOnlyWhileAttached();

    static native boolean doesAChildShareOurFile();

    static native boolean abortInABorrowingChild();

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static void loadNatives() {
        System.load(System.getProperty("test.natives"));
    }

    static Recording begin() {
        Recording recording = new Recording();
        recording.start();
        return recording;
    }

    static void fork() throws Exception {
        loadNatives();
        try (Recording recording = new Recording(Configuration.getConfiguration("default"))) {
            recording.start();
            Check.that(!doesAChildShareOurFile(), "the child has HotSpot's descriptor");
        }
    }

    static void vfork() throws Exception {
        loadNatives();
        Recording recording = begin();
        Check.that(abortInABorrowingChild(), "the child has died of its signal");
        note("afterwards");
        recording.dump(Path.of("a.jfr"));
    }

    static void writeText() throws Exception {
        loadNatives();
        Recording recording = begin();
        note(HostsTest.AWKWARD);
        note(HostsTest.AWKWARD.repeat(30));
        Check.that(isSampledOnlyWhileAttached(), "the sampler's signal is blocked, or stays open");
        recording.dump(Path.of("a.jfr"));
    }

    static void runVirtual(String name, Runnable work) throws Exception {
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                            .invoke(null, (Runnable) () -> {
                                Thread.currentThread().setName(name);
                                work.run();
                            });
        thread.join();
    }

    static void useCriticalRegions() throws Exception {
        loadNatives();
        Recording recording = begin();
        runVirtual("first", () -> noteInCriticalRegion(new byte[1], true));
        runVirtual("second", () -> noteInCriticalRegion(new byte[1], false));
        runVirtual("third", () -> noteInCriticalRegion(new byte[1], true));
        recording.dump(Path.of("a.jfr"));
    }

    /** The handler interrupts plain Java, while threads are renamed and stacks are turned on. */
    static void useHandlers() throws Exception {
        loadNatives();
        Recording recording = begin();
        Thread worker = new Thread(() -> {
            noteInHandlers();
            while (true)
                sink = new byte[64];
        });
        worker.setDaemon(true);
        worker.start();
        for (int round = 0; round < 5 || Recordings.read(Path.of("a.jfr"), "test.Note").size() < 100;
             round++) {
            new Job().commit();
            Thread.currentThread().setName("round " + round);
            recording.enable("test.Note").withStackTrace();
            System.gc();
            recording.dump(Path.of("a.jfr"));
        }
    }

    static void rename() throws Exception {
        loadNatives();
        Recording recording = begin();
        Runnable work = () -> {
            for (String name : List.of("idle", "billing")) {
                Thread.currentThread().setName(name);
                Recordings.rotateTwice();
                new Job().commit();
                note("");
                Recordings.rotateTwice();
            }
        };
        work.run();
        if (Check.JDK >= 21)
            runVirtual("", work);
        recording.dump(Path.of("a.jfr"));
    }

    /** Its initialiser lasts until another thread sleeps, which can only be in the wait for it. */
    static class Slow {
        static {
            try {
                latecomer.start();
                Check.eventually("it waits", Guest::isLatecomerAsleep);
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }

    static boolean isLatecomerAsleep() throws Exception {
        StackTraceElement[] frames = latecomer.getStackTrace();
        long id = latecomer.getId(), before = ManagementFactory.getThreadMXBean().getThreadCpuTime(id);
        Thread.sleep(100);
        return frames.length > 0 && frames[0].getMethodName().equals("useSlow") &&
            ManagementFactory.getThreadMXBean().getThreadCpuTime(id) == before;
    }

    static void useSlow() {
        new Slow();
    }

    static void waitForAnInitialiser() throws Exception {
        Recording recording = begin();
        recording.enable("jdk.JavaMonitorWait").withoutThreshold();
        latecomer = new Thread(Guest::useSlow, "latecomer");
        useSlow();
        latecomer.join();
        recording.dump(Path.of("a.jfr"));
    }

    /** A profiler of locks leaves the method so. */
    static void unwrapParks() throws Exception {
        Recording recording = begin();
        recording.enable("jdk.ThreadPark").withoutThreshold();
        var bind = Class.forName("jdk.internal.misc.Unsafe").getDeclaredMethod("registerNatives");
        bind.setAccessible(true);
        bind.invoke(null);
        Recordings.rotateTwice();
        LockSupport.parkNanos(PARK_NS);
        recording.dump(Path.of("a.jfr"));
    }

    static void outlastTheRecordersHook(Recording recording) {
        try {
            Check.eventually("it stops", () -> recording.getState() != RecordingState.RUNNING);
            Check.eventually("its hook ends",
                             ()
                                 -> Stream.of("JFR Shutdown Hook", "JFR: Shutdown Hook")
                                        .allMatch(name -> threadNamed(name).isEmpty()));
            System.out.println("stuck");
            System.in.read();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void getStuckInAHook() {
        Recording recording = begin();
        new Job().commit();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> outlastTheRecordersHook(recording)));
    }

    static void parkAndHalt() {
        begin().enable("jdk.ThreadPark").withoutThreshold();
        LockSupport.parkNanos(PARK_NS);
        Runtime.getRuntime().halt(0);
    }

    static Optional<Thread> threadNamed(String name) {
        return Thread.getAllStackTraces()
            .keySet()
            .stream()
            .filter(thread -> thread.getName().equals(name))
            .findAny();
    }

    /** As a debugger does. */
    @SuppressWarnings("removal")
    static void suspend(String name) throws Exception {
        Check.eventually(name + " runs", () -> threadNamed(name).isPresent());
        threadNamed(name).get().suspend();
    }

    static void stopWithOurThreadSuspended() throws Exception {
        Recording recording = begin();
        recording.enable("jdk.ThreadPark").withoutThreshold();
        suspend("jfrcore-events");
        LockSupport.parkNanos(PARK_NS);
        recording.stop();
    }

    static void haltWithTheRecordersSuspended() throws Exception {
        begin();
        suspend("jfrcore-events");
        suspend("JFR Recorder Thread");
        Runtime.getRuntime().halt(0);
    }

    /** Another profiler may have found it on, and so count on it. */
    static void keepTheCompilersPrecise() {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(20));
            recording.start();
        }
        Check.equal("true", ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                                .getVMOption("DebugNonSafepoints")
                                .getValue());
    }

    static void startWhileRetransforming() throws Exception {
        FutureTask<Object> start = new FutureTask<>(() -> {
            new Recording(Configuration.getConfiguration("default")).start();
            Recordings.rotateTwice();
            return null;
        });
        Class<?> chosen = App.class;
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                                    byte[] bytes) {
                if (old == chosen) {
                    new Thread(start).start();
                    while (!start.isDone())
                        LockSupport.parkNanos(1_000_000);
                    for (int i = 0; i < 1000; i++)
                        sink = new byte[20000];
                }
                return null;
            }
        }, true);
        instrumentation.retransformClasses(chosen);
        start.get();
    }

    static void retransformWhileInitialising() throws Exception {
        Recording recording = begin();
        var getInstance =
            Class.forName("jdk.jfr.internal.MetadataRepository").getDeclaredMethod("getInstance");
        getInstance.setAccessible(true);
        Class<?> type = Job.class;
        Thread user = new Thread(() -> new Job().commit());
        synchronized (getInstance.invoke(null)) {
            user.start();
            Check.eventually("the user waits", () -> user.getState() == Thread.State.BLOCKED);
            instrumentation.retransformClasses(type);
        }
        user.join();
        recording.dump(Path.of("a.jfr"));
    }

    public static void main(String[] args) throws Exception {
        Guest.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
