import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.reflect.Array;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;

/** Events from C (programs/mixed.c) in Java's recordings. */
class MixedTest {
    static final Path PROGRAMS = Path.of(Child.LIBRARY).resolveSibling("tests");

    static {
        System.load(PROGRAMS.resolve("libmixed.so").toString());
    }

    static native int step(int number, int sleepMillis);

    static native void stepWhileThrowing();

    static native void stepOnForeignThread();

    static native void commitOnSmallStack(int bytes);

    static native void commitNewType();

    static native void commitWhileTheFrontEndIsLocked();

    static native void commitAfterSlowTypes();

    static native void commitAtEntries(Thread thread, boolean on);

    static native void commitInRealloc();

    static native void commitInMalloc();

    static native void commitInCollections();

    static native boolean hasLogged();

    static native void attachTwiceAndCommitAtEachEnd();

    static native void attachInLogFunction();

    static native int forkAndEndThread();

    static native void stepAtExit();

    static native void awaitStepper();

    static native boolean isEnabled();

    static class JavaStep extends Event { int number; }

    static List<RecordedEvent> steps(Recordings.Work work) throws Exception {
        return Recordings.read(Recordings.recordToFile(work), "c.Step");
    }

    static void testTheTypeIsKnownToJava() {
        EventType type = FlightRecorder.getFlightRecorder()
                             .getEventTypes()
                             .stream()
                             .filter(each -> each.getName().equals("c.Step"))
                             .findAny()
                             .get();
        Check.equal(List.of("C Step", "From C", List.of("Test", "Native")),
                    List.of(type.getLabel(), type.getDescription(), type.getCategoryNames()));
        Check.equal("jdk.jfr.DataAmount", type.getField("size").getContentType());
        Check.equal("Number", type.getField("number").getLabel());
    }

    static void testInterleavedInOrderOnOneClock() throws Exception {
        List<RecordedEvent> events = new ArrayList<>();
        Recordings.forEach(Recordings.recordToFile(recording -> {
            for (int number = 0; number < 4000; number += 2) {
                step(number, 0);
                JavaStep event = new JavaStep();
                event.number = number + 1;
                event.commit();
                if (number == 2000)
                    Recordings.rotateTwice();
            }
        }),
                           events::add);
        events.sort(Comparator.comparing(RecordedEvent::getStartTime));
        Check.equal(4000, events.size());
        for (int number = 0; number < events.size(); number++) {
            RecordedEvent event = events.get(number);
            Check.equal(number, event.getInt("number"));
            Check.equal(Thread.currentThread().getId(), event.getThread().getJavaThreadId());
        }
        RecordedEvent first = events.get(0);
        Check.equal(List.of("\uD83D\uDE80", 1024L, 0.5, true, 1.5f),
                    List.of(first.getString("text"), first.getLong("size"), first.getDouble("share"),
                            first.getBoolean("flag"), first.getFloat("ratio")));
        Check.equal(null, first.getStackTrace());
    }

    static void testObeysTheRecordingsSettings() throws Exception {
        step(0, 0);
        Check.equal(List.of(1, 4),
                    Recordings.column(steps(recording -> {
                                          step(1, 0);
                                          recording.disable("c.Step");
                                          Check.that(!isEnabled(), "enabled");
                                          step(2, 0);
                                          recording.enable("c.Step").withThreshold(Duration.ofHours(1));
                                          step(3, 20);
                                          recording.enable("c.Step").withThreshold(Duration.ofMillis(10));
                                          step(4, 20);
                                      }),
                                      "number"));
        Check.that(!isEnabled(), "enabled with no recording");
    }

    static void testTheJavaStackIsUnderTheNativeFrames() throws Exception {
        for (RecordedEvent event : steps(recording -> {
                 recording.enable("c.Step").withStackTrace();
                 for (int i = 0; i < (Check.ZERO ? 2 : 20_000); i++)
                     step(i, 0);
             })) {
            List<String> names = new ArrayList<>();
            event.getStackTrace().getFrames().forEach(
                frame
                -> names.add(frame.getMethod().getType().getName() + " " + frame.getMethod().getName()));
            Check.that(names.get(0).startsWith("libmixed.so inner_step"), names);
            Check.equal("libmixed.so Java_MixedTest_step", names.get(1));
            names.removeIf(name -> name.startsWith("libffi")); // through which Zero calls
            Check.equal("MixedTest step", names.get(2));
            Check.equal("Check main", names.get(names.size() - 1));
        }
    }

    static void testAPendingExceptionSurvives() throws Exception {
        List<String> caught = new ArrayList<>();
        Check.equal(1, steps(recording -> {
                           recording.enable("c.Step").withStackTrace();
                           Thread thread = new Thread(MixedTest::stepWhileThrowing);
                           thread.setUncaughtExceptionHandler((where, e) -> caught.add(e.getMessage()));
                           thread.start();
                           thread.join();
                       }).size());
        Check.equal(List.of("kept"), caught);
    }

    static void testAThreadAndATypeThatTheJvmDoesNotKnow() throws Exception {
        Path file = Recordings.recordToFile(recording -> {
            recording.enable("c.Step").withStackTrace();
            stepOnForeignThread();
        });
        Check.equal("foreign", Recordings.read(file, "c.Late").get(0).getThread().getOSName());
        RecordedEvent event = Recordings.read(file, "c.Step").get(0);
        Check.equal(null, event.getThread().getJavaName());
        Check.equal("run_foreign", event.getStackTrace().getFrames().get(1).getMethod().getName());
    }

    static void stepInAConstructor() throws Exception {
        step(0, 0); // binds the method to the first library
        Path copy = Files.copy(PROGRAMS.resolve("libmixed.so"), Path.of("libcopy.so").toAbsolutePath());
        Thread thread = new Thread(() -> {
            System.load(copy.toString());
            step(2, 0);
        });
        List<RecordedEvent> events = steps(recording -> {
            recording.enable("c.Step").withStackTrace();
            thread.start();
            thread.join();
        });
        Check.equal(List.of(1, 2), Recordings.column(events, "number"));
        Check.equal(List.of(0L, thread.getId()), Recordings.column(events, "eventThread.javaThreadId"));
    }

    static void testAConstructorStaysOutOfTheVm() throws Exception {
        runAlone("stepInAConstructor", "");
    }

    static void testANewTypeOnASmallStack() throws Exception {
        Path file = Recordings.recordToFile(recording -> commitOnSmallStack(64 << 10));
        Check.equal(1, Recordings.read(file, "c.Small").size());
    }

    /** Runs a static method of this class in a JVM of its own. */
    public static void main(String[] args) throws Exception {
        MixedTest.class.getDeclaredMethod(args[0]).invoke(null);
    }

    static String runAlone(String method, String options) throws Exception {
        return Child.java(Child.agent(options), "-Dtest.library=" + Child.LIBRARY, "MixedTest", method)
            .finish(0);
    }

    static void stepUnderASecurityManager() throws Exception {
        Path file = Recordings.recordToFile(recording -> {
            Thread guarded = Thread.currentThread();
            System.setSecurityManager(new SecurityManager() {
                @Override
                public void checkPermission(java.security.Permission permission) {
                    if (Thread.currentThread() == guarded && permission.getName().equals("registerEvent"))
                        throw new SecurityException();
                }
            });
            commitNewType();
            System.setSecurityManager(null);
        });
        Check.equal(1, Recordings.read(file, "c.New").size());
    }

    static void testANewTypeUnderASecurityManager() throws Exception {
        Check.skipIf(Check.JDK > 17, "it needs a flag, or is gone");
        runAlone("stepUnderASecurityManager", "");
    }

    static void commitDespiteALock() throws Exception {
        try (Recording recording = new Recording()) {
            recording.start();
            commitWhileTheFrontEndIsLocked();
            Check.eventually("the event", () -> {
                commitNewType();
                return !Recordings.read(Recordings.dump(recording), "c.New").isEmpty();
            });
        }
    }

    static void testANewTypeWaitsForNoLockForGood() throws Exception {
        Check.contains(runAlone("commitDespiteALock", ""), "a thread that cannot wait");
    }

    static class Committing extends Event {
        static {
            commitNewType();
        }
    }

    static void registerACommittingClass() throws Exception {
        Path file = Recordings.recordToFile(recording -> FlightRecorder.register(Committing.class));
        Check.equal(1, Recordings.read(file, "c.New").size());
    }

    static void testANewTypeInsideTheFrontEnd() throws Exception {
        runAlone("registerACommittingClass", "");
    }

    static void outlastSlowTypes() throws Exception {
        Path file = Recordings.recordToFile(recording -> commitAfterSlowTypes());
        Check.equal(1, Recordings.read(file, "c.New").size());
    }

    static void testANewTypeWaitsWhileOthersAreHandedOver() throws Exception {
        runAlone("outlastSlowTypes", "");
    }

    static void enterOneMethod() throws Exception {
        Thread thread = Thread.currentThread();
        Path file = Recordings.recordToFile(recording -> {
            commitAtEntries(thread, true);
            commitAtEntries(thread, false);
        });
        Check.equal(1, Recordings.read(file, "c.Entry").size());
    }

    static void testANewTypeRunsNoJavaOnItsThread() throws Exception {
        Check.skipIf(Check.ZERO, "it does not tell of native methods");
        Child
            .java(Child.agent(""), "-agentpath:" + PROGRAMS.resolve("libmixed.so"),
                  "-Dtest.library=" + Child.LIBRARY, "MixedTest", "enterOneMethod")
            .finish(0);
    }

    static void listTypesWhileReallocCommits() {
        new Recording().start();
        commitInRealloc();
        FlightRecorder.getFlightRecorder().getEventTypes();
        Runtime.getRuntime().halt(0);
    }

    static String runWithOwnAllocator(String options, String method) throws Exception {
        Check.skipIf(Check.ZERO || Check.EMULATED || System.getenv("LD_PRELOAD") != null, "no own allocator");
        return new Child(List.of("env", "LD_PRELOAD=" + PROGRAMS.resolve("libmixed.so"),
                                 System.getProperty("java.home") + "/bin/java", Child.agent(options), "-cp",
                                 System.getProperty("java.class.path"), "-Djava.io.tmpdir=.",
                                 "-Dtest.library=" + Child.LIBRARY, "MixedTest", method))
            .finish(0);
    }

    static void testANewTypeInOurOwnAllocation() throws Exception {
        runWithOwnAllocator("", "listTypesWhileReallocCommits");
    }

    static void startThreadWhileMallocCommits() {
        Recording recording = new Recording();
        recording.enable("jdk.ThreadStart");
        recording.start();
        commitInMalloc();
        new Thread().start();
        Runtime.getRuntime().halt(0);
    }

    static void testANewTypeAsAThreadIsStarted() throws Exception {
        String output = runWithOwnAllocator("vmevents=own", "startThreadWhileMallocCommits");
        Check.that(!output.contains("cannot wait"), output);
    }

    static void collectUntilRecorded() throws Exception {
        try (Recording recording = new Recording()) {
            recording.start();
            commitInCollections();
            Check.eventually("the event", () -> {
                System.gc();
                return !Recordings.read(Recordings.dump(recording), "c.Collection").isEmpty();
            });
            Check.eventually("the warning", MixedTest::hasLogged);
        }
    }

    static void testANewTypeOnTheVmsOwnThread() throws Exception {
        Check.contains(runAlone("collectUntilRecorded", ""), "a thread that cannot wait");
    }

    static void javaStep() {
        JavaStep event = new JavaStep();
        event.number = (int) Thread.currentThread().getId();
        event.commit();
    }

    static void testAThreadThatAttachesAgainIsAnother() throws Exception {
        List<RecordedEvent> events =
            Recordings.record(JavaStep.class, recording -> attachTwiceAndCommitAtEachEnd());
        Check.equal(4, events.size());
        events.forEach(
            event -> Check.equal((long) event.getInt("number"), event.getThread().getJavaThreadId()));
    }

    static void testALogFunctionMayAttachItsThread() throws Exception {
        String output = runAlone("attachInLogFunction", "");
        Check.contains(output, "attached: ");
        Check.that(!output.contains("interrupted"), output);
    }

    static void forkAfterAnEvent() {
        javaStep();
        Check.equal(0, forkAndEndThread());
    }

    static void testAForkedThreadLeavesTheBlackBoxAlone() throws Exception {
        Check.skipIf(Check.ZERO || Check.EMULATED, "its frames cannot be unwound");
        runAlone("forkAfterAnEvent", "start,settings=none,blackbox=box");
    }

    static void haltBeforeAStep() {
        Recording recording = new Recording();
        recording.enable("c.Step").withStackTrace();
        recording.start();
        new Thread(MixedTest::stepAtExit).start();
        awaitStepper();
        Runtime.getRuntime().halt(0);
    }

    static void testAnExitFunctionMayWaitForACommit() throws Exception {
        runAlone("haltBeforeAStep", "");
    }

    /** Reflection lets this compile with JDK 11. */
    static MethodHandle criticalStep() throws Exception {
        Class<?> linker = foreign("Linker"), option = foreign("Linker$Option"),
                 lookup = foreign("SymbolLookup");
        Class<?> descriptor = foreign("FunctionDescriptor");
        Object layouts = Array.newInstance(foreign("MemoryLayout"), 1), options =
                                                                            Array.newInstance(option, 1);
        Array.set(layouts, 0, foreign("ValueLayout").getField("JAVA_INT").get(null));
        Array.set(options, 0, option.getMethod("critical", boolean.class).invoke(null, false));
        Object symbol = lookup.getMethod("findOrThrow", String.class)
                            .invoke(lookup.getMethod("loaderLookup").invoke(null), "mixed_step");
        return (MethodHandle) linker
            .getMethod("downcallHandle", foreign("MemorySegment"), descriptor, options.getClass())
            .invoke(linker.getMethod("nativeLinker").invoke(null), symbol,
                    descriptor.getMethod("ofVoid", layouts.getClass()).invoke(null, layouts), options);
    }

    static Class<?> foreign(String name) throws Exception {
        return Class.forName("java.lang.foreign." + name);
    }

    static void testACriticalDowncallStaysOutOfTheVm() throws Exception {
        Check.skipIf(Check.JDK < 25, "no critical downcalls");
        IntConsumer critical = MethodHandleProxies.asInterfaceInstance(IntConsumer.class, criticalStep());
        Thread thread = new Thread(() -> {
            critical.accept(1);
            step(2, 0);
        });
        List<RecordedEvent> events = steps(recording -> {
            recording.enable("c.Step").withStackTrace();
            thread.start();
            thread.join();
        });
        Check.equal(List.of(1, 2), Recordings.column(events, "number"));
        Check.equal(List.of(0L, thread.getId()), Recordings.column(events, "eventThread.javaThreadId"));
        Check.equal(events.get(0).getThread().getOSThreadId(), events.get(1).getThread().getOSThreadId());
    }

    /** Reflection lets this compile with JDK 11. */
    static void testStreamsLive() throws Exception {
        Check.skipIf(Check.JDK < 17, "no streams");
        List<Integer> numbers = new CopyOnWriteArrayList<>();
        Class<?> type = Class.forName("jdk.jfr.consumer.RecordingStream");
        try (AutoCloseable stream = (AutoCloseable) type.getConstructor().newInstance()) {
            Consumer<RecordedEvent> listener = event -> numbers.add(event.getInt("number"));
            type.getMethod("onEvent", String.class, Consumer.class).invoke(stream, "c.Step", listener);
            type.getMethod("startAsync").invoke(stream);
            step(7, 0);
            Check.eventually("the event", () -> numbers.equals(List.of(7)));
        }
    }

    static void testOnVirtualThreads() throws Exception {
        Check.skipIf(Check.JDK < 21, "no virtual threads");
        List<RecordedEvent> events = steps(recording -> {
            recording.enable("c.Step").withStackTrace();
            for (int i = 0; i < 50; i++) {
                Runnable task = () -> step((int) Thread.currentThread().getId(), 0);
                ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task))
                    .join();
            }
        });
        Check.equal(50, events.size());
        events.forEach(
            event -> Check.equal((long) event.getInt("number"), event.getThread().getJavaThreadId()));
    }

    static void testTheExample() throws Exception {
        Child child =
            Child.java(Child.agent("start,filename=a.jfr"), "-Djava.library.path=" + PROGRAMS, "Checksums");
        Check.that(!child.finish(0).contains("jfrcore"), child.output());
        Path file = child.directory().resolve("a.jfr");
        List<RecordedEvent> jobs = Recordings.read(file, "example.Job"),
                            sums = Recordings.read(file, "example.Checksum");
        Check.equal(List.of(500_000L, 600_000L), Recordings.column(sums, "size"));
        for (int i = 0; i < 2; i++) {
            Check.that(!sums.get(i).getStartTime().isBefore(jobs.get(i).getStartTime()) &&
                           !sums.get(i).getEndTime().isAfter(jobs.get(i).getEndTime()),
                       "not within its job");
            Check.equal("Java_Checksums_checksum",
                        sums.get(i).getStackTrace().getFrames().get(0).getMethod().getName());
        }
    }
}
