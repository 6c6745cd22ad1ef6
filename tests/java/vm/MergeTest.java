import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;

/** HotSpot's recorder as the source of the VM's events. */
public class MergeTest {
    static final Path BUILD = Path.of(Child.LIBRARY).getParent();
    /** One short run may have these and the next not. */
    static final Set<String> BY_CHANCE =
        Set.of("Compilation", "CompilationFailure", "CompilerPhase", "Deoptimization", "JavaMonitorWait",
               "JavaMonitorEnter", "JavaMonitorInflate", "ThreadSleep", "ThreadPark", "NativeMethodSample",
               "ExecutionSample", "NetworkUtilization", "BiasedLockRevocation", "BiasedLockSelfRevocation",
               "BiasedLockClassRevocation", "FileRead", "FileWrite", "CPULoad", "ThreadCPULoad",
               "SweepCodeCache", "ThreadContextSwitchRate", "GCLocker");

    static class Lock {}

    static class Outer extends Event { Class<?> type = Lock.class; }

    static Set<String> typesIn(Path file) throws Exception {
        Set<String> types = new TreeSet<>();
        Recordings.forEach(file, event -> types.add(event.getEventType().getName().replace("jdk.", "")));
        return types;
    }

    static List<String> texts(Path file) throws Exception {
        List<String> texts = new ArrayList<>();
        Recordings.forEach(file, event -> {
            if (!event.getEventType().getName().equals("jdk.SystemProcess")) // whose text may not be UTF-8
                texts.add(event.toString().replaceAll(" \\(id = \\d+\\)", ""));
        });
        Collections.sort(texts);
        return texts;
    }

    /**
     * HotSpot 11.0.1 gives classes ACC_SUPER and bits of its own, which Class.getModifiers() and we leave
     * out.
     */
    static String withJavasModifiers(String text) {
        Matcher flags = Pattern.compile("((?:}|package = \\S+)\\s+modifiers = )(-?\\d+)").matcher(text);
        StringBuffer result = new StringBuffer();
        while (flags.find())
            flags.appendReplacement(result, "$1" + (Integer.parseInt(flags.group(2)) & 0x7fdf));
        return flags.appendTail(result).toString();
    }

    /** The importer also gets HotSpot's file, and the JDK must read the same events from what comes out. */
    static void testNothingOfHotSpotsOwnRecordingIsMissing() throws Exception {
        String options = "settings=profile,filename=a.jfr,path-to-gc-roots=true";
        Child alone = Child.java("-XX:+UseG1GC", "-Xmx128m", "-XX:StartFlightRecording=" + options, "Busy",
                                 "end", "1300");
        alone.finish(0);
        Child merged =
            Child.java("-XX:+UseG1GC", "-Xmx128m", Child.agent("start," + options), "Busy", "end", "1300");
        Check.that(!merged.finish(0).contains("jfrcore"), merged.output());
        Path theirs = alone.directory().resolve("a.jfr"), imported = theirs.resolveSibling("imported.jfr");
        Set<String> missing = typesIn(theirs);
        Check.that(missing.size() > 60, missing);
        missing.removeAll(typesIn(merged.directory().resolve("a.jfr")));
        missing.removeAll(BY_CHANCE);
        Check.equal(Set.of(), missing);

        /* HotSpot 11 cannot flush, so its chunks only ever come whole. */
        String records = Check.JDK < 17 ? "1000000000" : "500";
        new Child(List.of(BUILD + "/tests/import_file", theirs.toString(), imported.toString(), records))
            .finish(0);
        List<String> expected = texts(theirs), actual = texts(imported);
        expected.replaceAll(MergeTest::withJavasModifiers);
        Collections.sort(expected);
        Check.equal(expected.size(), actual.size());
        for (int i = 0; i < expected.size(); i++)
            Check.equal(expected.get(i), actual.get(i));
    }

    static void waitFor(Lock lock) {
        Outer outer = new Outer();
        outer.begin();
        synchronized (lock) {
            outer.end();
        }
        outer.commit();
    }

    static void contend(Lock lock) throws Exception {
        Thread waiter = new Thread(() -> waitFor(lock), "waiter");
        synchronized (lock) {
            waiter.start();
            Check.eventually("blocked",
                             ()
                                 -> waiter.getState() == Thread.State.BLOCKED &&
                                        waiter.getStackTrace()[0].getMethodName().equals("waitFor"));
        }
        waiter.join();
    }

    static RecordedMethod methodOf(RecordedEvent event) {
        return event.getStackTrace().getFrames().get(0).getMethod();
    }

    static void testBothSidesAgreeOnThreadsClassesMethodsAndTime() throws Exception {
        for (boolean toDisk : new boolean[] {true, false}) {
            Path file;
            try (Recording recording = new Recording()) {
                recording.setToDisk(toDisk);
                recording.enable("jdk.JavaMonitorEnter").withoutThreshold().withStackTrace();
                recording.start();
                for (int i = 0; i < 10; i++)
                    contend(new Lock());
                file = Recordings.dump(recording);
            }
            Map<Long, RecordedEvent> enters = new HashMap<>();
            for (RecordedEvent enter : new VmEvents(file).of("JavaMonitorEnter")) {
                if (enter.getClass("monitorClass").getName().equals(Lock.class.getName()))
                    enters.put(enter.getThread().getJavaThreadId(), enter);
            }
            List<RecordedEvent> outers = Recordings.read(file, Outer.class.getName());
            Check.equal(List.of(10, 10), List.of(outers.size(), enters.size()));
            for (RecordedEvent outer : outers) {
                RecordedEvent enter = enters.get(outer.getThread().getJavaThreadId());
                Check.equal("main", enter.getThread("previousOwner").getJavaName());
                Check.that(!enter.getStartTime().isBefore(outer.getStartTime()) &&
                               !enter.getEndTime().isAfter(outer.getEndTime()),
                           outer + "" + enter);
                Check.equal(outer.getThread().getId(), enter.getThread().getId());
                Check.equal(outer.getClass("type").getId(), enter.getClass("monitorClass").getId());
            }
            /* The reader makes one object of one key. */
            Set<Object> methods = Collections.newSetFromMap(new java.util.IdentityHashMap<>());
            for (Path chunk : Recordings.split(file)) {
                methods.clear();
                Recordings.forEach(chunk, event -> {
                    if (VmEvents.methods(event).indexOf("waitFor") == 0)
                        methods.add(methodOf(event));
                });
                Check.that(methods.size() <= 1, methods);
            }
        }
    }

    static void testAnExcludedThreadHasNoEventsOfTheVm() throws Exception {
        Check.skipIf(Check.JDK < 17, "no thread can be excluded");
        Class<?> jvm = Class.forName("jdk.jfr.internal.JVM");
        Object receiver = Check.JDK < 25 ? jvm.getMethod("getJVM").invoke(null) : null;
        VmEvents events = new VmEvents(List.of("ThreadPark#threshold=0 ms"), recording -> {
            for (String name : List.of("excluded", "included")) {
                Thread thread =
                    new Thread(() -> java.util.concurrent.locks.LockSupport.parkNanos(1000), name);
                if (name.equals("excluded"))
                    jvm.getMethod("exclude", Thread.class).invoke(receiver, thread);
                thread.start();
                thread.join();
            }
        });
        Set<String> names = events.of("ThreadPark")
                                .stream()
                                .map(event -> event.getThread().getJavaName())
                                .collect(Collectors.toSet());
        Check.that(names.contains("included") && !names.contains("excluded"), names);
    }

    static List<String> filesOf(Child app) throws Exception {
        return Check.list(app.directory())
            .stream()
            .map(path -> path.getFileName().toString().replaceAll("[0-9]+", ""))
            .filter(name -> name.endsWith(".jfr"))
            .collect(Collectors.toList());
    }

    static void testACrashLeavesOneRecordingWithItsLastEvents() throws Exception {
        for (String ending : List.of("crash", "fill")) {
            Path dumps = Files.createDirectory(Recordings.scratch("dumps"));
            Child app = Child.java("-Xmx64m", "-XX:+CrashOnOutOfMemoryError", "-XX:+UseSerialGC",
                                   Child.agent("start,dumppath=" + dumps), "Busy", ending, "0");
            app.finish(134);
            Check.equal(List.of(), filesOf(app));
            Check.equal(1, Check.list(dumps).size());
            VmEvents events = new VmEvents(Check.list(dumps).get(0));
            Check.that(Recordings.column(events.of("GarbageCollection"), "cause").contains("System.gc()"),
                       "the last moments are missing");
            Check.equal(1, events.of("DumpReason").size());
        }
    }

    static void testRunningOutOfHeapAndHaltingLeaveNoFile() throws Exception {
        for (String ending : List.of("fill", "halt")) {
            Child app = Child.java("-Xmx64m", "-XX:+UseSerialGC", Child.agent("start"), "Busy", ending, "0");
            app.finish(ending.equals("fill") ? 1 : 0);
            Check.equal(List.of(), filesOf(app));
        }
    }

    /** How late the last of the VM's events may be is a matter of speed, and so of the benchmarks. */
    static void testTheBlackBoxGetsTheVmsEventsWithoutAnyFlushOfOurs() throws Exception {
        try (Child app = Child.java("-Xmx128m", Child.agent("start,disk=false,blackbox=box"), "Busy", "kill",
                                    "600000")) {
            app.awaitOutput("round 11 ");
            Path file = app.directory().resolve("box.jfr");
            List<String> recover =
                List.of(BUILD + "/jfrc", "recover", app.directory() + "/box", "-o", file.toString());
            Check.eventually("the collection is in the box", () -> {
                new Child(recover).process.waitFor();
                return Files.exists(file) &&
                    Recordings.column(new VmEvents(file).of("GarbageCollection"), "cause")
                        .contains("System.gc()");
            });
            String later = "short " + (app.output().split("round ").length + 1);
            Check.eventually("a later poll has brought more", () -> {
                new Child(recover).process.waitFor();
                return new VmEvents(file)
                    .of("ThreadStart")
                    .stream()
                    .anyMatch(event -> later.equals(event.getThread("thread").getJavaName()));
            });
            app.process.destroyForcibly().waitFor();
            new Child(recover).finish(0);
            Check.that(Recordings.read(file, "Busy$Round").size() >= app.output().split("round ").length - 1,
                       "an event of the application is missing");
            Check.that(Recordings.column(new VmEvents(file).of("GarbageCollection"), "cause")
                           .contains("System.gc()"),
                       "the collection is missing");
            new Child(List.of(BUILD + "/jfrc", "verify", file.toString())).finish(0);
        }
    }

    static void testWithALimitOnFileSizesItSaysWhyAndRecordsLess() throws Exception {
        Child app = new Child(List.of(
            "prlimit", "--fsize=100000000", System.getProperty("java.home") + "/bin/java", "-cp",
            System.getProperty("java.class.path"), Child.agent("start,filename=a.jfr"), "Busy", "end", "0"));
        String output = app.finish(0);
        Check.contains(output, "HotSpot's recorder cannot be their source: the size of files is limited");
        Check.equal(Check.JDK == 8 ? 3 : 2, output.split("jfrcore").length);
        Set<String> types = typesIn(app.directory().resolve("a.jfr"));
        Check.that(types.contains("GarbageCollection") && !types.contains("CodeCacheConfiguration"), types);
    }

    static class Asking {
        public static void main(String[] args) throws Exception {
            for (int i = 0; i < 2; i++) {
                try (Recording recording = new Recording(jdk.jfr.Configuration.getConfiguration("profile"));
                     Recording plain = new Recording()) {
                    recording.enable("jdk.ClassDefine");
                    recording.start();
                    recording.stop();
                    plain.enable("jdk.Compilation");
                    plain.start();
                }
            }
        }
    }

    static void testATypeThatIsNamedAndCannotBeRecordedIsSpokenOfOnce() throws Exception {
        Check.skipIf(Check.JDK == 8, "it is also told that allocations cannot be sampled");
        String ending = " is not recorded: it needs HotSpot's recorder, and vmevents=hotspot\n";
        Check.equal("[jfrcore][warning] jdk.ClassDefine" + ending + "[jfrcore][warning] jdk.Compilation" +
                        ending,
                    Child.java(Child.agent("vmevents=own"), "MergeTest$Asking").finish(0));
    }

    static void traced() {
        DiagnosesTest.spin(300);
    }

    /** Traces the JDK's methods that a writer might call. It needs a JVM that has recorded nothing yet. */
    static class Traced extends Event {
        String text = "text";
        Class<?> type = Traced.class;
        long number = 1L << 40;

        static void emit() {
            for (int i = 0; i < 3; i++)
                new Traced().commit();
        }

        public static void main(String[] args) throws Exception {
            String filter = "java.lang.Long;java.lang.Math;java.lang.Double;java.lang.Class::forName;"
                            + "java.lang.ref.Reference;java.lang.Object::<init>";
            Path file = Recordings.scratch("traced.jfr");
            try (Recording recording = new Recording()) {
                recording.enable("jdk.MethodTrace").withoutStackTrace().with("filter", filter);
                recording.start();
                emit();
                Runnable task = Traced::emit;
                ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task))
                    .join();
                recording.stop();
                recording.dump(file);
            }
            List<RecordedEvent> events = Recordings.read(file, Traced.class.getName());
            Check.equal(Collections.nCopies(6, "text"), Recordings.column(events, "text"));
            Check.equal(Collections.nCopies(6, 1L << 40), Recordings.column(events, "number"));
            Check.equal(Collections.nCopies(6, Traced.class.getName().replace('.', '/')),
                        Recordings.column(events, "type.name"));
        }
    }

    static void testTracingTheJdksOwnMethods() throws Exception {
        Check.skipIf(Check.JDK < 25, "tracing came with JDK 25");
        Check.equal("", Child.java(Child.agent(""), Traced.class.getName()).finish(0));
    }

    static void testMethodTracingAndCpuTimeSamples() throws Exception {
        Check.skipIf(Check.JDK < 25, "these types came with JDK 25");
        VmEvents events = new VmEvents(List.of("MethodTrace#filter=MergeTest::traced",
                                               "MethodTiming#filter=MergeTest::traced",
                                               "MethodTiming#period=endChunk", "CPUTimeSample#throttle=2ms"),
                                       recording -> {
                                           traced();
                                           Recordings.rotateTwice();
                                           traced();
                                       });
        Check.equal(2, events.of("MethodTrace").size());
        for (RecordedEvent event : events.of("MethodTrace"))
            Check.equal("MergeTest.traced",
                        event.getClass("method.type").getName() + "." + event.getString("method.name"));
        List<RecordedEvent> timings = events.of("MethodTiming");
        for (RecordedEvent timing : timings)
            Check.equal("traced", timing.getString("method.name"));
        Check.that(Recordings.column(timings, "invocations").contains(2L), timings);
        Check.that(!events.in("traced", "CPUTimeSample").isEmpty(), "no CPU-time sample");
    }
}
