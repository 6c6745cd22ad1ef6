import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import jdk.jfr.consumer.RecordedEvent;

/** JVMs with JNI libraries and other agents, and as they are deployed. */
class HostsTest {
    static final String AWKWARD = "caf\u00e9 \ud83d\ude00 \0 \u20ac";
    static final String NATIVES = "-Dtest.natives=" + System.getProperty("test.natives");

    /** For what only the sources in JVMTI can get wrong. */
    static final String OWN_EVENTS = "vmevents=own";

    static Child guest(String method, String... flags) throws Exception {
        return guestWith("", method, flags);
    }

    static Child guestWith(String options, String method, String... flags) throws Exception {
        List<String> all = new ArrayList<>(List.of(flags));
        all.addAll(List.of(Child.agent(options), NATIVES, "Guest", method));
        Child child = Child.java(all.toArray(new String[0]));
        Check.equal("", child.finish(0));
        return child;
    }

    static List<RecordedEvent> read(Child child, String type) throws Exception {
        List<RecordedEvent> events = Recordings.read(child.directory().resolve("a.jfr"), type);
        events.sort((a, b) -> a.getStartTime().compareTo(b.getStartTime()));
        return events;
    }

    static List<String> threadNames(List<RecordedEvent> events) {
        return events.stream().map(event -> event.getThread().getJavaName()).collect(Collectors.toList());
    }

    static boolean hasGuestsPark(List<RecordedEvent> parks) {
        return parks.stream().anyMatch(park -> park.getLong("timeout") == Guest.PARK_NS);
    }

    /** With one class, or none: an agent's is on the class path. */
    static Path jar(String agent, Class<?> content) throws Exception {
        Manifest manifest = new Manifest();
        for (String line : List.of("Manifest-Version=1.0", "Premain-Class=" + agent,
                                   "Can-Retransform-Classes=true", "Can-Set-Native-Method-Prefix=true"))
            manifest.getMainAttributes().putValue(line.split("=")[0], line.split("=")[1]);
        Path path = Recordings.scratch("a.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(path), manifest)) {
            if (content != null) {
                out.putNextEntry(new JarEntry(content.getName() + ".class"));
                content.getResourceAsStream(content.getName() + ".class").transferTo(out);
            }
        }
        return path;
    }

    static void testTextFromJniAndThreadsWithSignalsBlocked() throws Exception {
        Check.equal(List.of(AWKWARD, AWKWARD.repeat(30)),
                    Recordings.column(read(guest("writeText"), "test.Note"), "text"));
    }

    static void testACriticalRegionOnAVirtualThreadSeesNoJniCall() throws Exception {
        Child child = guest("useCriticalRegions", "-Xcheck:jni", "-XX:+UseSerialGC",
                            "-Djdk.virtualThreadScheduler.parallelism=1");
        Check.equal(java.util.Arrays.asList("first", null, "third"), threadNames(read(child, "test.Note")));
    }

    static void testAForkedChildCannotWriteIntoTheRecording() throws Exception {
        guest("fork");
    }

    static void testTheAbortOfAChildThatSharesOurMemoryWritesNoCrashDump() throws Exception {
        Child child = guest("vfork");
        Check.equal(1, read(child, "test.Note").size());
        Check.equal(1, child.directory().toFile().list((folder, name) -> name.endsWith(".jfr")).length);
    }

    static void testHandlersNeverEnterTheVm() throws Exception {
        for (RecordedEvent event : read(guest("useHandlers", "-Xcheck:jni"), "test.Note"))
            Check.that(event.getStackTrace() == null && event.getThread().getJavaName() != null, event);
    }

    /** Chunk by chunk, since the JDK's reader keeps a thread's name from the chunk before. */
    static void testARenamedThreadHasItsNewNameInTheNextChunk() throws Exception {
        List<String> names =
            List.of("idle", "billing", "idle", "billing").subList(0, Check.JDK >= 21 ? 4 : 2);
        for (String options : List.of("", OWN_EVENTS)) {
            List<Path> chunks =
                Recordings.split(guestWith(options, "rename", "-Xcheck:jni").directory().resolve("a.jfr"));
            for (String type : List.of("test.Job", "test.Note")) {
                List<String> found = new ArrayList<>();
                for (Path chunk : chunks)
                    found.addAll(threadNames(Recordings.read(chunk, type)));
                Check.equal(options + type + names, options + type + found);
            }
        }
    }

    static void testARecordingStartsWhileTheMainThreadRetransforms() throws Exception {
        guestWith(OWN_EVENTS, "startWhileRetransforming", "-XX:FlightRecorderOptions=stackdepth=128",
                  "-javaagent:" + jar("Guest", null));
    }

    static void testAnEventClassIsRetransformedWhileItIsInitialised() throws Exception {
        Child child =
            guest("retransformWhileInitialising", "--add-opens=jdk.jfr/jdk.jfr.internal=ALL-UNNAMED",
                  "-javaagent:" + jar("Guest", null));
        Check.equal(1, read(child, "test.Job").size());
    }

    static void testParksAreRecordedUnderAnotherAgentsPrefix() throws Exception {
        Child child =
            Child.java("-XX:+AllowRedefinitionToAddDeleteMethods", "-XX:-PrintWarnings",
                       "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED",
                       "-javaagent:" + jar("ParkWrapper", null), Child.agent(OWN_EVENTS), "ParkWrapper");
        child.finish(0);
        Check.that(threadNames(read(child, "jdk.ThreadPark")).contains("main"), child.output());
    }

    static void testParksAreRecordedAgainAfterAnotherAgentsBinding() throws Exception {
        Child child = Child.java("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                                 Child.agent(OWN_EVENTS), "Guest", "unwrapParks");
        Check.contains(child.finish(0), "jdk.ThreadPark may be incomplete");
        Check.that(hasGuestsPark(read(child, "jdk.ThreadPark")), "the park is missing");
    }

    static void testLinesFollowAnotherAgentsHotSwap() throws Exception {
        for (String options : List.of("", "stacks=jvmti")) {
            Child child =
                Child.java(Child.agent(options), "-javaagent:" + jar("HotSwap", null), "HotSwap", "10");
            Check.equal("", child.finish(0));
            List<RecordedEvent> calls = read(child, "test.Call");
            Check.equal(3L, Recordings.column(calls, "line").stream().distinct().count());
            for (RecordedEvent call : calls)
                Check.equal(call.getInt("line"), call.getStackTrace().getFrames().get(1).getLineNumber());
        }
    }

    static void testAnOldObjectGetsNoLineOfLaterCode() throws Exception {
        Child child =
            Child.java(Child.agent(OWN_EVENTS), "-javaagent:" + jar("HotSwap", null), "HotSwap", "1");
        Check.equal("", child.finish(0));
        Check.equal(Set.of(-1), read(child, "jdk.OldObjectSample")
                                    .stream()
                                    .filter(sample -> sample.getInt("arrayElements") > HotSwap.MEBIBYTE)
                                    .map(sample -> sample.getStackTrace().getFrames().get(1).getLineNumber())
                                    .collect(Collectors.toSet()));
    }

    static void testAHaltKeepsTheLastSamplesAndEvents() throws Exception {
        Path chunks = guestWith("wall=10ms,repository=chunks", "parkAndHalt").directory().resolve("chunks");
        Path chunk = Files.walk(chunks)
                         .filter(path -> Files.isRegularFile(path) && path.toFile().length() > 0)
                         .findAny()
                         .get();
        Check.equal(1, Recordings.read(chunk, "jfrcore.Profiler").size());
        Check.that(hasGuestsPark(Recordings.read(chunk, "jdk.ThreadPark")), "the park is missing");
    }

    static void testTheBoxOutlivesAKillInAShutdownHook() throws Exception {
        Child child =
            Child.java(Child.agent("blackbox=box"), "Guest", "getStuckInAHook").awaitOutput("stuck");
        child.process.destroyForcibly().waitFor();
        Path folder = child.directory();
        new Child(List.of(Path.of(Child.LIBRARY).resolveSibling("jfrc").toString(), "recover",
                          folder + "/box", "-o", folder + "/a.jfr"))
            .finish(0);
        Check.equal(1, read(child, "test.Job").size());
    }

    static void testAStopTellsOfEventsThatASuspendedThreadKeeps() throws Exception {
        Check.contains(Child.java(Child.agent(OWN_EVENTS), "Guest", "stopWithOurThreadSuspended").finish(0),
                       "may lack the VM's last events");
    }

    static void testAWaitForAnInitialiserIsRecorded() throws Exception {
        Check.that(
            threadNames(read(guest("waitForAnInitialiser"), "jdk.JavaMonitorWait")).contains("latecomer"),
            "the wait is missing");
    }

    /** The sources in JVMTI cannot get past the C code, and say so. */
    static void testSamplesInAnUpcallReachTheFramesBelow() throws Exception {
        for (String options : List.of("", OWN_EVENTS)) {
            Child child = Child.java(Child.agent(options), System.getProperty("test.upcall"));
            Check.equal("", child.finish(0));
            List<String> ends = new ArrayList<>();
            for (RecordedEvent sample : read(child, "jdk.ExecutionSample")) {
                List<String> methods = VmEvents.methods(sample);
                if (methods.contains("spin"))
                    ends.add(methods.contains("main") ? "main" : methods.get(methods.size() - 1));
            }
            Check.that(ends.contains(options.isEmpty() ? "main" : "failedWalk") &&
                           List.of("main", "failedWalk").containsAll(ends),
                       ends);
        }
    }

    static void testAHaltDoesNotWaitForSuspendedThreads() throws Exception {
        guest("haltWithTheRecordersSuspended");
    }

    /** On JDK 11, HotSpot finishes its chunk at a halt. */
    static void testAHaltTellsOfEventsThatASuspendedThreadKeeps() throws Exception {
        Check.contains(Child.java(Child.agent(""), "Guest", "haltWithTheRecordersSuspended").finish(0),
                       "may lack the VM's last events");
    }

    static void testDebugNonSafepointsIsNeverTurnedOff() throws Exception {
        guestWith(OWN_EVENTS, "keepTheCompilersPrecise", "-XX:+UnlockDiagnosticVMOptions");
    }

    static void testEventsFromCThatGoNowhereAreSpokenOf() throws Exception {
        Check.contains(Child.java("-XX:StartFlightRecording", NATIVES, "Guest", "loadNatives").finish(0),
                       "events from C are not in this JVM's recordings");
        Check.equal("", Child.java(NATIVES, "Guest", "loadNatives").finish(0));
    }

    static void testALibraryWithoutOnLoadSaysThatItTakesOver() throws Exception {
        String bare = "-Dtest.natives=" + System.getProperty("test.bareNatives");
        Check.contains(Child.java(bare, "Guest", "loadNatives").finish(0), "links it and has no JNI_OnLoad");
        Check.equal("", Child.java(Child.agent(""), bare, "Guest", "loadNatives").finish(0));
    }

    static void testSettingsNoneAndHelp() throws Exception {
        Child child = Child.java(Child.agent("help,start,settings=none,filename=a.jfr"), "App", "commit=1");
        Check.that(child.finish(0).matches("(?s).*blackbox .*maxage +a time.*stackdepth .*"), child.output());
        Check.equal(1, read(child, "app.Step").size());
        Check.equal(List.of(), read(child, "jdk.JVMInformation"));
    }

    /** In a whole JDK, services bring the module in. */
    static void testTheModuleIsLoadedIfNobodyRequiresIt() throws Exception {
        Path image = Recordings.scratch("image");
        Child.tool("jlink", "--add-modules=jdk.jfr,jdk.jartool", "--output=" + image).finish(0);
        Child child =
            new Child(List.of(image + "/bin/java", Child.agent("start,filename=a.jfr"), "-Djava.io.tmpdir=.",
                              "-m", "jdk.jartool/sun.tools.jar.Main", "--version"));
        Check.that(!child.finish(0).contains("jfrcore"), child.output());
        Check.that(!read(child, "jdk.JVMInformation").isEmpty(), "nothing was recorded");
    }

    static void testAnAotCacheIsStillUsed() throws Exception {
        Path jar = jar("None", Hello.class), cache = jar.resolveSibling("a.aot");
        Child.tool("java", "-XX:AOTCacheOutput=" + cache, "-cp", jar.toString(), "Hello").finish(0);
        Child child = Child.tool("java", "-XX:AOTMode=on", "-XX:AOTCache=" + cache, "-Djava.io.tmpdir=.",
                                 Child.agent("start,filename=a.jfr"), "-cp", jar.toString(), "Hello");
        Check.equal("hello\n", child.finish(0));
        Check.that(!read(child, "jdk.JVMInformation").isEmpty(), "nothing was recorded");
    }
}

class Hello {
    public static void main(String[] args) {
        System.out.println("hello");
    }
}
